#include "api/study_results.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <unordered_map>

#include "api/planning/row_facts.hpp"

namespace chromatex {
namespace {

/// The share of the folds whose subset held each feature, commonest first.
std::vector<std::pair<std::string, double>> fold_frequency(const SearchOutcome& search,
                                                           const std::vector<std::string>& names) {
  std::map<int, int> counts;
  for (const Selection& fold : search.by_fold) {
    for (int feature : fold.path.features_up_to(search.choice.best().features.size()))
      ++counts[feature];
  }
  std::vector<std::pair<std::string, double>> shares;
  shares.reserve(counts.size());
  for (const auto& [feature, count] : counts) {
    shares.emplace_back(names[feature], static_cast<double>(count) / search.by_fold.size());
  }
  std::ranges::stable_sort(shares, std::greater(), [](const auto& share) { return share.second; });
  return shares;
}

ModelDescription describe_model(const CrossValidator& validator, const Candidate& candidate,
                                Alteration::Kind copies) {
  const StudyOptions& options = validator.options;
  ModelDescription model{options.metric};
  model.altered_copies = copies == Alteration::Kind::none ? 0 : options.augment.value_or(1);
  model.copies_change_light = copies == Alteration::Kind::random;
  const Indices& train = validator.data.plan.splits.back().train;
  const size_t rows = validator.data.with_copies(train, copies).size();
  model.landmarks =
      validator.estimator.landmark_count(rows, validator.fit_options({candidate.setting}));
  const std::vector<Column>& columns = validator.data.table.columns();
  const auto same_family = [&](int a, int b) { return columns[a].family == columns[b].family; };
  for (const auto& [family, weight] :
       std::views::zip(candidate.features | std::views::chunk_by(same_family),
                       candidate.setting.family_weights)) {
    model.family_weights.emplace_back(columns[family[0]].family, weight);
  }
  return model;
}

RunResult run_result(const SearchOutcome& search, const CrossValidator& validator,
                     Alteration::Kind copies) {
  const std::vector<Column>& columns = validator.data.table.columns();
  const std::vector<std::string> names = names_of(columns);
  const Candidate& best = search.choice.best();
  RunResult result;
  result.search = search_names[static_cast<int>(search.search)];
  result.validation = search.choice.validation;
  result.features = pick(names, best.features);
  result.columns = pick(columns, best.features);
  result.model = describe_model(validator, best, copies);
  if (best.setting.shrinkage > 0) result.shrinkage = best.setting.shrinkage;
  result.neighbours = best.voters;
  if (search.search == SearchKind::none) return result;
  for (const auto& [score, size, removed, added] : search.selection.path.steps()) {
    PathStep step{static_cast<int>(size), score, {}, {}, {}, pick(names, removed),
                  pick(names, added)};
    if (size <= longest_listed_subset) {
      step.features = pick(names, search.selection.path.features_up_to(size));
    }
    for (const Candidate& candidate : search.choice.candidates) {
      if (candidate.features.size() != size) continue;
      step.validation = candidate.validation;
      step.test = candidate.test;
    }
    result.path.push_back(std::move(step));
  }
  result.stop_reason = search.selection.stop_reason;
  result.progress = search.selection.progress;
  result.evaluations = search.selection.evaluations;
  result.frequency = fold_frequency(search, names);
  return result;
}

/// The test results of all splits together: of one search, or else of each split's chosen search.
TestResult pooled(const SplitPlan& plan, const StudyOutcome& outcome,
                  std::optional<size_t> search) {
  TestResult all;
  for (const auto& [split, found] : std::views::zip(plan.splits, outcome.splits)) {
    const TestResult& tested = found.searches[search.value_or(found.chosen)].tested;
    for (const auto& row : tested.predictions)
      all.predictions.emplace_back(row).repeat = split.repeat;
    for (const auto& row : tested.queries) all.queries.emplace_back(row).repeat = split.repeat;
    for (size_t k = 0; k < all.curve_sum.size(); ++k) all.curve_sum[k] += tested.curve_sum[k];
    all.robustness.resize(std::max(all.robustness.size(), tested.robustness.size()));
    for (const auto& [total, part] : std::views::zip(all.robustness, tested.robustness)) {
      total = {total.sum + part.sum, total.rows + part.rows};
    }
  }
  const auto place = [](const auto& tested) { return std::pair(tested.repeat, tested.row); };
  std::ranges::sort(all.predictions, {}, place);
  std::ranges::sort(all.queries, {}, place);
  return all;
}

Scores scores_of(const RowPlan& row_plan, const CrossValidator& validator,
                 const TestResult& tested) {
  const SplitPlan& plan = validator.data.plan;
  const Indices images = images_of_tiles(row_plan);
  const LabelledRows rows{plan.classes,
                          plan.labels,
                          plan.groups,
                          images,
                          plan.splits.back().train,
                          validator.options.positive,
                          validator.options.selection.seed};
  if (validator.options.task == Task::classify) return score_predictions(rows, tested.predictions);
  const size_t depth =
      std::min<size_t>(validator.options.selection.top, plan.splits[0].train.size());
  return score_queries(rows, tested.queries, depth, tested.curve_sum);
}

/// A hash of each table row's values in some columns. There are none if the columns are so few that
/// unrelated rows are equal in them, because new rows would then pass for training rows.
std::vector<uint64_t> table_row_hashes(const Communicator& comm, const CrossValidator& validator,
                                       const Indices& columns) {
  const SplitPlan& plan = validator.data.plan;
  std::vector<uint64_t> hashes = hash_rows(comm, plan.labels.size(), [&](const Indices& rows) {
    return validator.data.table.read(rows, columns);
  });
  if (columns.size() == validator.data.table.columns().size()) return hashes;
  std::unordered_map<uint64_t, int> groups;
  for (int row : plan.rows) {
    if (groups.try_emplace(hashes[row], plan.groups[row]).first->second != plan.groups[row])
      return {};
  }
  return hashes;
}

}  // namespace

Indices images_of_tiles(const RowPlan& row_plan) {
  Indices images(row_plan.preparation().tile > 0 ? row_plan.rows() : 0);
  for (size_t row = 0; row < images.size(); ++row) images[row] = row_plan.sample_of(row);
  return images;
}

Result result_of_plan(const RowPlan& row_plan, const SplitPlan& plan) {
  Result result;
  result.split = name_of(plan.kind);
  result.folds = plan.folds;
  result.validation_folds = plan.splits.back().fold_count;
  result.tiled = row_plan.preparation().tile > 0;
  result.from_table = !row_plan.input().table.empty();
  result.rows = plan.rows.size();
  result.train = plan.splits.back().train.size();
  result.classes = plan.classes;
  result.named_groups = plan.independent == Independent::groups;
  result.by_regions = plan.by_regions && plan.kind != SplitKind::own;
  result.group_names = plan.group_names;
  result.overlap = plan.overlap;
  result.unseen_classes = plan.unseen_classes;
  result.skipped = row_plan.bad_images();
  result.warnings = plan.warnings;
  Indices tested;
  for (const Split& split : plan.splits) tested.append_range(split.test);
  tested = distinct(tested);
  result.test = tested.size();
  result.test_groups = distinct(pick(plan.groups, tested)).size();
  return result;
}

Result study_result(const RowPlan& row_plan, const CrossValidator& validator,
                    const StudyOutcome& outcome, Evidence& evidence) {
  const SplitPlan& plan = validator.data.plan;
  const StudyOptions& options = validator.options;
  Result result = result_of_plan(row_plan, plan);
  result.task = options.task;
  result.protocol = options.protocol;
  result.top = options.selection.top;
  result.ignore_groups = options.ignore_groups;
  result.refit = options.refit;
  result.columns = validator.data.table.columns().size();
  result.chosen = outcome.splits.back().chosen;
  result.fitted_folds = outcome.splits.back().folds;
  for (const SearchOutcome& search : outcome.splits.back().searches) {
    result.runs.push_back(run_result(search, validator, outcome.splits.back().copies));
    result.validation = std::max(result.validation, search.choice.validation);
  }
  // Under the paper protocol the test rows choose the search, which validation must not reflect.
  if (options.protocol == Protocol::honest)
    result.validation = result.runs[result.chosen].validation;
  if (result.test == 0) return result;
  for (size_t k = 0; k < result.runs.size(); ++k) {
    result.runs[k].scores = scores_of(row_plan, validator, pooled(plan, outcome, k));
  }
  TestResult chosen = pooled(plan, outcome, std::nullopt);
  result.scores = scores_of(row_plan, validator, chosen);
  for (const auto& [k, part] : std::views::enumerate(chosen.robustness)) {
    if (k == 0) result.robustness_rows = part.rows;
    if (part.rows == 0) continue;
    result.robustness.emplace_back(k == 0 ? "unchanged" : robustness_checks[k - 1].second,
                                   part.sum / part.rows);
  }
  evidence.predictions = std::move(chosen.predictions);
  return result;
}

TrainingRecord training_record(const Communicator& comm, const RowPlan& row_plan,
                               const CrossValidator& validator, const FeatureStore& store,
                               const TrainedModel& trained) {
  const SplitPlan& plan = validator.data.plan;
  if (plan.classes.empty()) return {};
  const bool retrieves = validator.options.task == Task::retrieve;
  const Indices& rows = retrieves || validator.options.refit ? plan.rows : plan.splits.back().train;
  Indices counts(plan.classes.size());
  for (int row : rows) ++counts[plan.labels[row]];
  const bool is_table = !row_plan.input().table.empty();
  std::vector<uint64_t> hashes;
  if (is_table) hashes = table_row_hashes(comm, validator, trained.columns);
  TrainingRecord record;
  comm.on_root([&] {
    if (!is_table)
      hashes.assign_range(store.pixel_hashes() | std::views::transform(&PixelHash::region));
    if (!hashes.empty()) hashes = pick(hashes, rows);
    for (const auto [k, row] : std::views::enumerate(rows)) {
      if (row_plan.region(row) < 0) continue;
      hashes.push_back(mark_of_annotated(hashes[k]));
      hashes[k] = hash_of_tile(row_plan, row, hashes[k]);
    }
    std::ranges::sort(hashes);
    hashes.erase(std::ranges::unique(hashes).begin(), hashes.end());
    record = {hashes, pick(counts, trained.classes), {}};
  });
  return record;
}

Model saved_model(const RowPlan& row_plan, const CrossValidator& validator, TrainedModel trained) {
  Model model;
  model.from_table = !row_plan.input().table.empty();
  model.preparation = row_plan.preparation_for_model();
  model.columns = pick(validator.data.table.columns(), trained.columns);
  model.metric = validator.options.metric;
  model.predictor = std::move(trained.predictor);
  if (row_plan.input().labelled())
    model.classes = pick(validator.data.plan.classes, trained.classes);
  if (!model.from_table) {
    model.root = fs::absolute(row_plan.input().dataset.root / "").lexically_normal();
  }
  model.areas = Matrix<int>(trained.indexed.size(), 4);
  for (const auto& [k, row] : std::views::enumerate(trained.indexed)) {
    model.paths.push_back(row_plan.sample_at(row).path);
    const auto [x, y, width, height] = row_plan.named_area(row);
    std::ranges::copy(std::array{x, y, width, height}, model.areas.row(k).begin());
  }
  return model;
}

std::vector<QueryExample> example_queries(const CrossValidator& validator,
                                          const TrainedModel& model) {
  constexpr size_t count = 12;
  constexpr size_t depth = 10;
  const SplitPlan& plan = validator.data.plan;
  const Indices& test = plan.splits.back().test;
  std::map<int, int> first_of_class;
  for (int row : test.empty() ? plan.rows : test) {
    first_of_class.emplace(plan.classes.empty() ? row : plan.labels[row], row);
  }
  const auto firsts = first_of_class | std::views::values | std::ranges::to<Indices>();
  const Indices queries = pick(firsts, spread_evenly(firsts.size(), count));
  const std::vector<Match> matches =
      model.predictor.predict(validator.data.table.read(queries, model.columns), depth + 1);
  std::vector<QueryExample> examples;
  for (const auto& [query, match] : std::views::zip(queries, matches)) {
    QueryExample& example = examples.emplace_back(query);
    for (const auto& [distance, position] : match.neighbours) {
      if (model.indexed[position] == query || example.results.size() == depth) continue;
      example.results.push_back({distance, model.indexed[position]});
    }
  }
  return examples;
}

Fingerprint study_key(const Options& options, const RowPlan& row_plan,
                      const CrossValidator& validator) {
  const SplitPlan& plan = validator.data.plan;
  Fingerprint key = Fingerprint::of(validator.method(), options.table, validator.key(plan.rows),
                                    plan.classes, plan.kind, plan.group_names, plan.independent,
                                    plan.warnings, row_plan.preparation().bit_depth);
  for (const auto& [name, text] : options.texts) key.append(Fingerprint::of(name, text));
  for (const Split& split : plan.splits) {
    key.append(Fingerprint::of(split.train, split.test, split.folds, split.name));
  }
  for (const Sample& sample : row_plan.input().dataset.samples) key.append(sample.path);
  for (const auto& [sample, cause] : row_plan.bad) key.append(Fingerprint::of(sample, cause));
  return key;
}

}  // namespace chromatex
