#include "evaluation/cross_validator.hpp"

#include <algorithm>
#include <limits>

#include "core/renumber.hpp"
#include "core/version.hpp"
#include "evaluation/scoring/ranking.hpp"
#include "linalg/rows.hpp"
#include "models/balanced_sample.hpp"

namespace chromatex {
namespace {

/// The position of each of `some` in the ascending `all`.
Indices positions_in(const Indices& all, std::span<const int> some) {
  Indices positions;
  for (int value : some)
    positions.push_back(int(std::ranges::lower_bound(all, value) - all.begin()));
  return positions;
}

std::span<const int> part_of(const Indices& rows, Range range) {
  return std::span(rows).subspan(range.begin, range.size());
}

Indices voter_counts_for(const StudyOptions& options, const Estimator& estimator) {
  if (options.task == Task::retrieve || estimator.traits.gives_scores) return {1};
  return options.neighbours ? Indices{*options.neighbours} : Indices{1, 5, 15};
}

/// What validation keeps of one held-out row under one setting.
struct HeldRow {
  float distance = 0;
  float novelty = 0;
  /// The row's class scores, or its rate for each number of voters.
  std::vector<double> values;

  static auto fields(auto& self) { return std::tie(self.distance, self.novelty, self.values); }
};

/// The rows that a validation fit learns from. More than 16 for each landmark would change little
/// of what validation is for, which is to compare settings.
size_t rows_to_fit(const CrossValidator& validator, const Fold& fold,
                   const std::vector<Hyperparameters>& settings) {
  const size_t rows = fold.train.size();
  const size_t landmarks =
      validator.estimator.landmark_count(rows, validator.fit_options(settings));
  return landmarks == 0 ? rows : std::min(rows, std::max<size_t>(16 * landmarks, 16384));
}

std::vector<float> largest(const std::vector<std::vector<HeldRow>>& rows, size_t setting,
                           float HeldRow::* member, size_t count) {
  std::vector<float> values(std::min(count, rows.size()));
  const auto value_of = [&](const std::vector<HeldRow>& row) { return row[setting].*member; };
  std::ranges::partial_sort_copy(rows | std::views::transform(value_of), values, std::greater());
  return values;
}

}  // namespace

Fingerprint hash_of(const Hyperparameters& setting) {
  return Fingerprint::of(setting.shrinkage, setting.family_weights);
}

Fingerprint hash_of(const Candidate& candidate) {
  const auto [distance, novelty] = candidate.familiarity.value_or(Familiarity());
  return Fingerprint::of(candidate.features, hash_of(candidate.setting), candidate.voters,
                         candidate.calibration.slope, candidate.calibration.offsets, distance,
                         novelty);
}

CrossValidator::CrossValidator(StudyData given_data, const StudyOptions& given_options)
    : data(std::move(given_data)),
      options(given_options),
      estimator(find_estimator(options.metric)),
      pool(data.table.columns(), options),
      voter_counts(voter_counts_for(options, estimator)) {}

Fingerprint CrossValidator::key(const Indices& rows) const {
  // Change this when a search's result does, so that saved searches are run again.
  constexpr const char* search_version = "0.1.0";
  return Fingerprint::of(search_version, data.hash_of(rows), data.labels_of(rows),
                         data.groups_of(rows));
}

Fingerprint CrossValidator::method() const {
  return Fingerprint::of(version, options.task, options.metric, options.landmarks, options.expand,
                         voter_counts, options.selection.seed, data.plan.classes.size(),
                         retrieves() ? options.selection.top : 0,
                         retrieves() ? data.plan.compared_at : 0);
}

std::vector<Hyperparameters> CrossValidator::settings(
    const std::vector<double>& family_weights) const {
  const std::vector<double>& shrinkages = estimator.traits.shrinkages;
  if (options.shrinkage && shrinkages.size() > 1) return {{*options.shrinkage, family_weights}};
  std::vector<Hyperparameters> all;
  for (double shrinkage : shrinkages) all.push_back({shrinkage, family_weights});
  return all;
}

FitOptions CrossValidator::fit_options(const std::vector<Hyperparameters>& settings) const {
  return {.settings = settings,
          .retrieval = retrieves(),
          .landmarks = size_t(options.landmarks),
          .seed = options.selection.seed};
}

FitCost CrossValidator::cost(size_t rows, const Indices& features,
                             const std::vector<Hyperparameters>& settings) const {
  return estimator.cost(double(rows), double(features.size()), fit_options(settings));
}

// A model's scores are kept for calibration, so only a bounded sample of the rows is scored. Rows
// of one group tell little more than one of them does, so the sample is larger where groups are
// many.
Fold CrossValidator::fold(Indices train, const Indices& held) const {
  const SplitPlan& plan = data.plan;
  const size_t groups = distinct(pick(plan.groups, held)).size();
  const size_t classes = distinct(pick(plan.labels, held)).size();
  const size_t most = estimator.traits.gives_scores
                          ? std::max(std::clamp<size_t>(groups, 1000, 2500), classes)
                          : held.size();
  const Indices sample =
      pick(held, balanced_sample(pick(plan.labels, held), pick(plan.groups, held), most,
                                 {options.selection.seed, "held rows"}));
  std::vector<double> all(plan.classes.size());
  std::vector<double> sampled(plan.classes.size());
  for (int row : held) ++all[plan.labels[row]];
  for (int row : sample) ++sampled[plan.labels[row]];
  std::vector<double> weights;
  for (int row : sample) weights.push_back(all[plan.labels[row]] / sampled[plan.labels[row]]);
  return {std::move(train), sample, weights};
}

CrossValidator::Reader CrossValidator::table_reader(const Indices& columns) const {
  return [this, columns](std::span<const int> rows) { return data.table.read(rows, columns); };
}

TrainedModel CrossValidator::fit(const Context& context, const Indices& rows,
                                 const Indices& features,
                                 const std::vector<Hyperparameters>& settings,
                                 const Reader& read) const {
  const Indices columns = pool.columns_for(features);
  Renumbered classes = renumber(data.labels_of(rows));
  const TrainingRows train{
      .columns = pick(data.table.columns(), columns),
      .features = positions_in(columns, features),
      .labels = std::move(classes.numbers),
      .groups = data.groups_of(rows),
      .copies = size_t(std::ranges::count_if(rows, [&](int row) { return data.is_altered(row); })),
      .read = [&](std::span<const int> positions) { return read(pick(rows, positions)); }};
  TrainedModel trained{{estimator.fit(context, train, fit_options(settings))},
                       columns,
                       std::move(classes.originals),
                       {}};
  trained.predictor.expand = options.expand;
  trained.indexed = pick(rows, trained.predictor.model->landmarks());
  return trained;
}

// The models differ only in their setting, so each block of rows is embedded once for all.
void CrossValidator::index(const Context& context, std::span<TrainedModel> by_setting, Indices rows,
                           const Reader& read) const {
  std::erase_if(rows, [&](int row) { return data.is_altered(row); });
  const FittedModel& model = *by_setting[0].predictor.model;
  const bool has_landmarks = !model.landmarks().empty();
  const auto embed = [&](Range block) {
    std::vector<Embedding> embeddings = model.embed(read(part_of(rows, block)), 0);
    std::vector<std::vector<Matrix<float>>> positions(1);
    for (size_t s = 0; s < by_setting.size(); ++s) {
      positions[0].push_back(by_setting[s].predictor.positions(embeddings[s]));
    }
    return positions;
  };
  auto blocks = map_blocks(context.comm, has_landmarks ? 0 : rows.size(),
                           rows_in_block(by_setting[0].columns.size()), embed);
  for (size_t s = 0; s < by_setting.size(); ++s) {
    auto& [predictor, columns, classes, indexed] = by_setting[s];
    if (!has_landmarks) {
      indexed = rows;
      predictor.points = Matrix<float>(rows.size(), blocks[0][s].columns());
      float* next = predictor.points.data();
      for (auto& block : blocks)
        next = std::ranges::copy(std::exchange(block[s], {}).values(), next).out;
    }
    if (options.expand > 0) {
      predictor.expanded =
          agreed(context.comm, [&] { return predictor.expanded_queries(predictor.points); });
    }
    if (data.plan.classes.empty()) continue;
    // An index of all rows may hold classes that the fit did not see.
    Indices number_of(data.plan.classes.size(), -1);
    for (size_t k = 0; k < classes.size(); ++k) number_of[classes[k]] = int(k);
    for (int label : data.labels_of(indexed)) {
      if (number_of[label] >= 0) continue;
      number_of[label] = int(classes.size());
      classes.push_back(label);
    }
    predictor.classes = classes.size();
    predictor.labels = pick(number_of, data.labels_of(indexed));
  }
}

std::vector<FoldResult> CrossValidator::validate_subset(
    const Context& context, const Fold& fold, const Indices& features,
    const std::vector<Hyperparameters>& settings, const Reader& read) const {
  const Indices sample =
      balanced_sample(data.labels_of(fold.train), data.groups_of(fold.train),
                      rows_to_fit(*this, fold, settings), {options.selection.seed, "fitted rows"});
  std::vector models(settings.size(),
                     fit(context, pick(fold.train, sample), features, settings, read));
  const TrainedModel& first = models[0];
  const Indices labels = pick(data.plan.labels, fold.held);
  const size_t class_count = data.plan.classes.size();
  std::vector<FoldResult> results(settings.size());

  // Calls describe(setting, embedding, first row) on blocks, and keeps the extremes of all rows.
  const auto score_held_rows = [&](const auto& describe) {
    const auto work = [&](Range block) {
      auto embeddings = first.predictor.model->embed(read(part_of(fold.held, block)), 0);
      std::vector<std::vector<HeldRow>> rows(block.size());
      for (size_t s = 0; s < settings.size(); ++s) {
        std::vector<HeldRow> described = describe(s, std::move(embeddings[s]), block.begin);
        for (size_t k = 0; k < rows.size(); ++k) rows[k].push_back(std::move(described[k]));
      }
      return rows;
    };
    auto rows = map_blocks(context.comm, labels.size(), rows_in_block(first.columns.size()), work);
    const size_t tail = tail_size(fold.train.size() + fold.held.size());
    for (size_t s = 0; s < settings.size(); ++s) {
      results[s].distances = largest(rows, s, &HeldRow::distance, tail);
      results[s].novelties = largest(rows, s, &HeldRow::novelty, tail);
    }
    return rows;
  };

  if (estimator.traits.gives_scores) {
    const auto rows = score_held_rows([](size_t, const Embedding& embedding, size_t) {
      std::vector<HeldRow> described;
      for (size_t k = 0; k < embedding.scores.rows(); ++k) {
        described.push_back({0, embedding.novelty[k], to_field(embedding.scores.row(k))});
      }
      return described;
    });
    for (size_t s = 0; s < settings.size(); ++s) {
      Matrix<float>& scores = results[s].scores = {rows.size(), class_count};
      std::ranges::fill(scores.values(), -std::numeric_limits<float>::infinity());
      for (size_t row = 0; row < rows.size(); ++row) {
        for (size_t k = 0; k < first.classes.size(); ++k) {
          scores(row, first.classes[k]) = static_cast<float>(rows[row][s].values[k]);
        }
      }
      if (!retrieves()) continue;
      // An index holds probabilities. For this fold's precision, its own rows calibrate them.
      const Calibration calibration =
          agreed(context.comm, [&] { return Calibration::fit(scores, labels); });
      models[s].predictor.calibration = calibration.for_classes(first.classes);
    }
    if (!retrieves()) return results;
  }

  index(context, models, fold.train, read);
  const Indices index_labels = data.labels_of(first.indexed);
  const size_t depth = retrieves() ? data.plan.compared_at : voter_counts.back();
  const auto rows = score_held_rows([&](size_t s, Embedding embedding, size_t begin) {
    std::vector<HeldRow> described;
    for (const Match& match : models[s].predictor.match(std::move(embedding), depth)) {
      const int label = labels[begin + described.size()];
      HeldRow& row = described.emplace_back(match.neighbours[0].distance, match.novelty);
      for (int voters : voter_counts) {
        row.values.push_back(retrieves() ? precision_of(match.neighbours, label, index_labels)
                                         : vote(match.neighbours, voters, index_labels) == label);
      }
    }
    return described;
  });
  for (size_t s = 0; s < settings.size(); ++s) {
    results[s].hits.resize(voter_counts.size());
    for (size_t row = 0; row < rows.size(); ++row) {
      for (size_t v = 0; v < voter_counts.size(); ++v) {
        results[s].hits[v] += fold.weights[row] * rows[row][s].values[v];
      }
    }
  }
  return results;
}

std::vector<std::vector<FoldResult>> CrossValidator::validate(
    const Context& context, const Fold& fold, const std::vector<Indices>& subsets,
    const std::vector<Hyperparameters>& settings) const {
  const Indices columns = pool.columns_for(subsets | std::views::join | std::ranges::to<Indices>());
  if (subsets.size() == 1) {
    return {validate_subset(context, fold, subsets[0], settings, table_reader(columns))};
  }
  // Subsets of one search share most of their few columns, which are read once.
  Indices rows = fold.train;
  rows.append_range(fold.held);
  rows = distinct(std::move(rows));
  const MemoryTable cache(agreed(context.comm, [&] { return data.table.read(rows, columns); }), {});
  std::vector<std::vector<FoldResult>> results;
  for (const Indices& subset : subsets) {
    const Indices places = positions_in(columns, pool.columns_for(subset));
    results.push_back(validate_subset(context, fold, subset, settings, [&](auto wanted) {
      return cache.read(positions_in(rows, wanted), places);
    }));
  }
  return results;
}

Step CrossValidator::validation_step(const Fold& fold, const std::vector<Indices>& subsets,
                                     const std::vector<Hyperparameters>& settings) const {
  Step step{Fingerprint::of("validation", method(), key(fold.train), key(fold.held), fold.weights,
                            subsets),
            {},
            [this, &fold, subsets, settings](const Context& context) {
              return to_record(validate(context, fold, subsets, settings));
            }};
  for (const Hyperparameters& setting : settings) step.key.append(hash_of(setting));
  for (const Indices& subset : subsets) {
    const FitCost own = cost(rows_to_fit(*this, fold, settings), subset, settings);
    step.cost = {step.cost.seconds + own.seconds, own.bytes, own.shared && subsets.size() == 1};
  }
  return step;
}

TrainedModel CrossValidator::train(const Context& context, const Indices& rows,
                                   const Candidate& candidate) const {
  const Reader read = table_reader(pool.columns_for(candidate.features));
  TrainedModel model = fit(context, rows, candidate.features, {candidate.setting}, read);
  model.predictor.voters = candidate.voters;
  model.predictor.calibration = candidate.calibration.for_classes(model.classes);
  model.predictor.familiarity = candidate.familiarity.value_or(Familiarity());
  reindex(context, model, rows);
  return model;
}

void CrossValidator::reindex(const Context& context, TrainedModel& model,
                             const Indices& rows) const {
  index(context, {&model, 1}, rows, table_reader(model.columns));
}

}  // namespace chromatex
