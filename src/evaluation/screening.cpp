#include "evaluation/screening.hpp"

#include <algorithm>

#include "evaluation/choose_settings.hpp"
#include "models/balanced_sample.hpp"
#include "parallel/stage_timer.hpp"

namespace chromatex {
namespace {

using Kind = Alteration::Kind;

/// The split's folds, cut down to a sample of its training rows that have copies.
Split sample_of(const CrossValidator& validator, const Split& split) {
  const StudyData& data = validator.data;
  std::vector<bool> copied(data.plan.labels.size());
  const Indices copies = data.alterations_of(split.train, Kind::random);
  for (int origin : data.origins_of(copies)) copied[origin] = true;
  Indices positions = first_indices(split.train.size());
  std::erase_if(positions, [&](int k) { return !copies.empty() && !copied[split.train[k]]; });
  const Indices rows = pick(split.train, positions);
  const size_t count = std::max<size_t>(1200, 6 * distinct(data.labels_of(rows)).size());
  positions = pick(positions, balanced_sample(data.labels_of(rows), data.groups_of(rows), count,
                                              {validator.options.selection.seed, "screening"}));
  Split sample;
  sample.train = pick(split.train, positions);
  sample.folds = pick(split.folds, positions);
  sample.fold_count = split.fold_count;
  return sample;
}

/// The estimator lists the weights that are safest on new images first. Validation cannot see how
/// new images differ, so it must be clearly in favour of any others.
size_t best_weights(std::span<const SettingScore> scores) {
  const auto best = std::ranges::max_element(scores, {}, &SettingScore::merit);
  return is_clearly_better(best->merit, scores[0].merit) ? best - scores.begin() : 0;
}

/// Leaves out the families of weight 0, so that `predict` need not compute them.
Screening with_weights(const CrossValidator& validator, const std::vector<double>& weights,
                       Kind copies) {
  const Indices& candidates = validator.pool.candidates;
  if (weights.empty()) return {copies, candidates, {}};
  const std::vector<Column>& columns = validator.data.table.columns();
  const auto same_family = [&](int a, int b) { return columns[a].family == columns[b].family; };
  Screening screening{copies, {}, {}};
  for (const auto& [family, weight] :
       std::views::zip(candidates | std::views::chunk_by(same_family), weights)) {
    if (weight == 0) continue;
    screening.features.append_range(family);
    screening.family_weights.push_back(weight);
  }
  return screening;
}

/// The settings' scores with each kind of copies. All fits run together, so that they fill the
/// ranks.
std::vector<std::vector<SettingScore>> score_on_folds(
    const StepRunner& runner, const CrossValidator& validator, const Split& sample,
    const std::vector<Kind>& kinds, const std::vector<Hyperparameters>& settings) {
  std::vector<Fold> folds;
  for (Kind copies : kinds) {
    for (int fold = 0; fold < sample.fold_count; ++fold) {
      folds.push_back(
          validator.fold(validator.data.with_copies(sample.fold_rows(fold, false), copies),
                         sample.fold_rows(fold, true)));
    }
  }
  std::vector<Step> steps;
  for (const Fold& fold : folds) {
    steps.push_back(validator.validation_step(fold, {validator.pool.candidates}, settings));
    steps.back().progress = 0;
  }
  const std::vector<Record> records = runner.run(steps);
  return runner.context().comm.from_root([&] {
    std::vector<ValidatedFold> validated;
    for (const auto& [fold, record] : std::views::zip(folds, records)) {
      validated.push_back({&fold, from_record<decltype(ValidatedFold::results)>(record)});
    }
    std::vector<std::vector<SettingScore>> scores;
    for (const auto of_kind : std::span(validated) | std::views::chunk(sample.fold_count)) {
      scores.push_back(score_settings(validator, of_kind));
    }
    return scores;
  });
}

/// How the family weights did with one kind of copies.
struct Trial {
  Kind copies;
  size_t weights;     // the position of those chosen
  SettingScore best;  // of any weights
};

}  // namespace

Screening screen(const StepRunner& runner, const CrossValidator& study, const Split& split) {
  const Stage stage("validate");
  const StudyData& data = study.data;
  const Indices& features = study.pool.candidates;
  std::vector<std::vector<double>> weights =
      study.estimator.family_weights(pick(data.table.columns(), features));
  if (!std::ranges::contains(study.options.searches, SearchKind::none)) weights.resize(1);
  // A weight of 0 drops a family, which could hold a forced feature.
  std::erase_if(weights, [&](const std::vector<double>& choice) {
    return !study.pool.forced.empty() && std::ranges::contains(choice, 0);
  });
  const Kind first_choice =
      data.alterations_of(split.train, Kind::random).empty() ? Kind::none : Kind::random;
  const bool validates_copies = first_choice == Kind::random && !study.options.augment;
  if (split.fold_count == 0 || (weights.size() == 1 && !validates_copies)) {
    return with_weights(study, weights[0], first_choice);
  }

  // Retrieval rests on the class probabilities too, and scoring those alone is much quicker.
  StudyOptions options = study.options;
  options.task = Task::classify;
  options.expand = 0;
  const CrossValidator validator(data, options);
  const Split sample = sample_of(validator, split);
  std::vector<Hyperparameters> settings;
  for (const std::vector<double>& choice : weights) {
    settings.push_back(
        {options.shrinkage.value_or(study.estimator.usual_shrinkage(sample.train.size())), choice});
  }
  const auto try_kinds = [&](const std::vector<Kind>& kinds) {
    std::vector<Trial> trials;
    for (const auto& scores : score_on_folds(runner, validator, sample, kinds, settings)) {
      trials.push_back({kinds[trials.size()], best_weights(scores),
                        std::ranges::max(scores, {}, &SettingScore::merit)});
    }
    return trials;
  };
  const std::vector<Trial> trials = try_kinds(
      validates_copies ? std::vector{first_choice, Kind::none} : std::vector{first_choice});
  Trial kept = trials[0];
  if (validates_copies) {
    // Copies prevent far larger losses than they cause. If they cost over half a point, copies in
    // the same light are tried. Only if those cost over two points are none used.
    const Trial& plain = trials[1];
    if (plain.best.rate - kept.best.rate > 0.005) {
      const Trial same_light = try_kinds({Kind::random_in_same_light})[0];
      if (same_light.best.merit > kept.best.merit) kept = same_light;
    }
    if (plain.best.rate - kept.best.rate > 0.02 && plain.best.merit > kept.best.merit * 0.8)
      kept = plain;
  }
  return with_weights(study, weights[kept.weights], kept.copies);
}

}  // namespace chromatex
