#include "api/study.hpp"

#include <algorithm>
#include <limits>

#include "evaluation/scores.hpp"

namespace chromatex {
namespace {

constexpr size_t example_count = 12;
constexpr size_t example_depth = 10;

std::vector<std::pair<std::string, double>> fold_frequency(const Run& run,
                                                           const std::vector<std::string>& names) {
  std::map<int, int> counts;
  for (const Selection& fold : run.by_fold) {
    for (int feature : subset_near(fold, run.best().features.size())) ++counts[feature];
  }
  std::vector<std::pair<std::string, double>> shares;
  shares.reserve(counts.size());
  for (const auto& [feature, count] : counts) {
    shares.emplace_back(names[feature], static_cast<double>(count) / run.by_fold.size());
  }
  std::stable_sort(shares.begin(), shares.end(),
                   [](const auto& a, const auto& b) { return a.second > b.second; });
  return shares;
}

RunResult describe_run(const Run& run, const CrossValidator& validator) {
  const std::vector<std::string> names = names_of(validator.table().columns());
  RunResult result;
  result.search = search_names[static_cast<int>(run.search)];
  result.validation = run.validation;
  result.features = pick(names, run.best().features);
  result.columns = pick(validator.table().columns(), run.best().features);
  if (validator.options().metric == MetricKind::lda) result.shrinkage = run.best().shrinkage;
  result.neighbours = run.best().neighbours;
  if (run.search == SearchKind::none) return result;
  for (const auto& [score, features] : run.selection.path) {
    PathStep step{static_cast<int>(features.size()), score, pick(names, features), {}, {}};
    for (const Candidate& candidate : run.candidates) {
      if (candidate.features.size() != features.size()) continue;
      step.validation = candidate.validation;
      step.test = candidate.test;
    }
    result.path.push_back(std::move(step));
  }
  result.stop_reason = run.selection.stop_reason;
  result.progress = run.selection.progress;
  result.evaluations = run.selection.evaluations;
  result.frequency = fold_frequency(run, names);
  return result;
}

/// Without validation: the widest gap between an indexed row and its nearest other.
Familiarity familiarity_within(const Model& model) {
  const Matrix<Neighbour> found = model.metric.nearest(model.points, model.points, 2);
  Familiarity familiarity{0, std::numeric_limits<float>::max()};
  for (const Neighbour& neighbour : found.values()) {
    familiarity.distance = std::max<double>(familiarity.distance, neighbour.distance);
  }
  return familiarity;
}

/// The first row of each of some classes, or rows spread evenly where there are no labels.
Indices example_rows(const SplitPlan& design, const Indices& rows) {
  std::map<int, int> firsts;
  for (size_t k = 0; k < rows.size(); ++k) {
    firsts.emplace(design.classes.empty() ? static_cast<int>(k) : design.labels[rows[k]], rows[k]);
  }
  Indices all;
  for (const auto& [label, row] : firsts) all.push_back(row);
  return pick(all, spread_evenly(all.size(), example_count));
}

/// Pools the test rows of all splits, given one run for each.
Scores score_runs(const RowPlan& row_plan, const SplitPlan& design, const StudyOptions& options,
                  std::span<const Run* const> runs, std::vector<Prediction>& predictions) {
  Indices images;
  if (row_plan.preparation().tile > 0) {
    for (int row : first_indices(design.labels.size())) images.push_back(row_plan.sample_of(row));
  }
  const LabelledRows rows{design.classes, design.labels, design.groups, images,
                          design.splits.back().train};
  const size_t top = options.selection.top;
  std::vector<QueryResult> queries;
  PrecisionAtRecall curve{};
  for (size_t t = 0; t < runs.size(); ++t) {
    const Split& trial = design.splits[t];
    const std::optional<Familiarity>& familiarity = runs[t]->best().familiarity;
    std::vector<double> relevant(design.classes.size());
    for (int row : trial.train) ++relevant[design.labels[row]];
    for (size_t q = 0; q < trial.test.size(); ++q) {
      const auto field = [&](const char* name) { return runs[t]->tested.at(name).at(q); };
      const int row = trial.test[q];
      if (options.task == Task::retrieve) {
        const double hits = field("precision") * std::min(top, trial.train.size());
        queries.push_back({row, field("precision"),
                           hits / std::max(1.0, relevant[design.labels[row]]),
                           field("average_precision")});
        continue;
      }
      predictions.push_back(
          {row, static_cast<int>(field("predicted")),
           trial.train.at(static_cast<size_t>(field("nearest"))),
           static_cast<float>(field("distance")),
           familiarity && familiarity->exceeded_by(field("distance"), field("strange"))});
    }
    if (options.task != Task::retrieve || trial.test.empty()) continue;
    for (size_t k = 0; k < curve.size(); ++k) curve[k] += runs[t]->tested.at("curve").at(k);
  }
  if (options.task == Task::retrieve) {
    return score_queries(rows, queries, std::min(top, design.splits[0].train.size()), curve);
  }
  std::ranges::sort(predictions, {}, &Prediction::row);
  return score_predictions(rows, predictions);
}

}  // namespace

Fingerprint study_key(const Options& options, const RowPlan& row_plan,
                      const CrossValidator& validator) {
  const SplitPlan& design = validator.design();
  Fingerprint key =
      Fingerprint::of(options.study.task, options.table, validator.key(design.rows), design.classes,
                      design.kind, design.warnings, row_plan.preparation().bit_depth);
  for (const auto& [name, text] : options.texts) key.append(Fingerprint::of(name, text));
  for (const Split& trial : design.splits)
    key.append(Fingerprint::of(trial.train, trial.test, trial.folds));
  for (const Sample& sample : row_plan.input().dataset.samples) key.append(sample.path);
  for (const auto& [sample, cause] : row_plan.bad) key.append(Fingerprint::of(sample, cause));
  return key;
}

Study::Study(const StepRunner& runner, const RowPlan& row_plan, const CrossValidator& validator,
             bool with_model)
    : row_plan_(row_plan), validator_(validator) {
  const SplitPlan& design = validator.design();
  const bool refits =
      with_model && validator.options().refit && design.splits.back().train != design.rows;
  size_t steps = refits;
  for (const Split& trial : design.splits) steps += steps_in(trial, validator.options());
  runner.progress().begin("selecting and evaluating", static_cast<double>(steps), "steps");
  for (const Split& trial : design.splits) {
    outcomes_.push_back(
        run_trial(runner, validator, trial, with_model && &trial == &design.splits.back()));
  }
  if (refits) {
    const TrialOutcome& last = outcomes_.back();
    refitted_ =
        runner.run({test_step(validator, design.rows, {}, last.runs[last.chosen].best(), true)})[0];
  }
  runner.progress().end();
}

Result Study::result(Evidence& evidence) const {
  const SplitPlan& design = validator_.design();
  const StudyOptions& options = validator_.options();
  Result result;
  result.task = options.task;
  result.protocol = options.protocol;
  result.split = name_of(design.kind);
  result.folds = options.folds;
  result.validation_folds = design.splits.back().fold_count;
  result.top = options.selection.top;
  result.tiled = row_plan_.preparation().tile > 0;
  result.from_table = !row_plan_.input().table.empty();
  result.ignore_groups = options.ignore_groups;
  result.refit = options.refit;
  result.train = design.splits.back().train.size();
  result.columns = validator_.table().columns().size();
  result.classes = design.classes;
  result.overlap = design.overlap;
  result.unseen_classes = design.unseen_classes;
  result.skipped = row_plan_.bad_images();
  result.warnings = design.warnings;
  result.chosen = outcomes_.back().chosen;
  for (const Run& run : outcomes_.back().runs) {
    result.runs.push_back(describe_run(run, validator_));
    result.validation = std::max(result.validation, run.validation);
  }
  Indices tested_groups;
  for (const Split& trial : design.splits) {
    for (int row : trial.test) tested_groups.push_back(design.groups[row]);
  }
  result.test = tested_groups.size();
  result.test_groups = distinct(tested_groups).size();
  if (result.test == 0) return result;

  const auto pooled = [&](std::optional<size_t> which, Evidence& found) {
    std::vector<const Run*> runs;
    for (const TrialOutcome& outcome : outcomes_)
      runs.push_back(&outcome.runs[which.value_or(outcome.chosen)]);
    return score_runs(row_plan_, design, options, runs, found.predictions);
  };
  for (size_t k = 0; k < result.runs.size(); ++k) {
    Evidence unused;
    result.runs[k].scores = pooled(k, unused);
  }
  result.scores = pooled(std::nullopt, evidence);
  return result;
}

Model Study::model(Evidence& evidence) const {
  const SplitPlan& design = validator_.design();
  const Split& trial = design.splits.back();
  const Run& run = outcomes_.back().runs[outcomes_.back().chosen];
  const bool retrieves = validator_.options().task == Task::retrieve;
  const Indices& rows = retrieves || refitted_ ? design.rows : trial.train;
  Model model = validator_.assemble(refitted_ ? *refitted_ : run.tested, run.best().features, rows);
  model.from_table = !row_plan_.input().table.empty();
  model.preparation = row_plan_.preparation();
  model.neighbours = run.best().neighbours;
  if (!model.labels.empty()) {
    model.familiarity =
        run.best().familiarity ? *run.best().familiarity : familiarity_within(model);
  }
  if (!model.from_table)
    model.root = fs::absolute(row_plan_.input().dataset.root / "").lexically_normal();
  model.areas = Matrix<int>(rows.size(), 4);
  for (size_t k = 0; k < rows.size(); ++k) {
    model.paths.push_back(row_plan_.sample_at(rows[k]).path);
    const auto [x, y, width, height] = row_plan_.area(rows[k]);
    std::ranges::copy(std::array{x, y, width, height}, model.areas.row(k).begin());
  }
  if (!retrieves) return model;

  const Indices queries = example_rows(design, trial.test.empty() ? design.rows : trial.test);
  const Indices columns = validator_.pool().columns_for(run.best().features);
  const auto [found, novelty] =
      model.search(validator_.table().read(queries, columns), example_depth + 1);
  for (size_t q = 0; q < queries.size(); ++q) {
    QueryExample& example = evidence.examples.emplace_back(QueryExample{queries[q], {}});
    for (const auto& [distance, place] : found.row(q)) {
      if (rows[place] == queries[q] || example.results.size() == example_depth) continue;
      example.results.push_back({distance, rows[place]});
    }
  }
  return model;
}

}  // namespace chromatex
