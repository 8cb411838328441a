#include "api/planning/study_cost.hpp"

#include <algorithm>
#include <cmath>

#include "models/estimator.hpp"

namespace chromatex {
namespace {

// Measured beside multiply_adds_per_second.
constexpr double seconds_to_read_value = 1.5e-9;
constexpr double seconds_to_stream_value = 2.5e-10;
constexpr double seconds_to_weigh_column = 4e-8;
constexpr double seconds_to_calibrate_score = 3e-7;
constexpr double seconds_to_rank_pair = 4e-9;
constexpr double seconds_to_compare_pair = 3e-10;

/// Adds up the work of run_study() on one split.
class SplitCounter {
 public:
  SplitCounter(const PlannedStudy& study, StudySize::Sides sides, StudyCost& cost)
      : study_(study),
        options_(study.options),
        estimator_(find_estimator(options_.metric)),
        train_(double(sides.train)),
        test_(double(sides.test)),
        folds_(sides.folds),
        classes_(double(study.size.classes)),
        columns_(double(study.columns)),
        copied_(options_.augment.value_or(1) * std::min<double>(train_, most_copied_rows)),
        held_(train_ / std::max(folds_, 1.0)),
        fitted_folds_(folds_),
        cost_(cost) {
    if (!estimator_.traits.gives_scores || sides.folds < 2) return;
    // Validation scores a sample of each fold, and fits only the folds that it needs.
    const double sample = std::clamp(double(sides.groups) / folds_, 1000.0, 2500.0);
    held_ = std::min(held_, std::max(sample, classes_));
    fitted_folds_ = std::clamp(std::ceil(std::max(5000.0, 50 * classes_) / held_), 2.0, folds_);
  }

  void count(int ranks) {
    screen();
    for (SearchKind search : options_.searches) {
      if (search == SearchKind::none) {
        validate(columns_, study_.family_weights[0]);
        test(columns_, study_.family_weights[0]);
        continue;
      }
      select(search, ranks);
      const Estimator::Traits& traits = estimator_.traits;
      const bool every =
          options_.protocol == Protocol::paper || (!traits.costly_fit && train_ <= 5000);
      const size_t largest = std::min<size_t>(options_.selection.max_features, study_.columns);
      for (size_t size = largest; size > 0; size = every                 ? size - 1
                                                   : traits.gives_scores ? size / 2
                                                                         : size * 3 / 4)
        validate(double(size), {});
      test(double(largest), {});
    }
  }

 private:
  bool retrieves() const { return options_.task == Task::retrieve; }
  double fold_share() const { return 1 - 1 / std::max(folds_, 1.0); }

  FitOptions fit_options(const std::vector<Hyperparameters>& settings) const {
    return {
        .settings = settings, .retrieval = retrieves(), .landmarks = size_t(options_.landmarks)};
  }

  void fit(double count, double rows, double features,
           const std::vector<Hyperparameters>& settings) {
    const FitCost one = estimator_.cost(rows, features, fit_options(settings));
    // For retrieval, a model also finds principal axes, and passes over its rows again to index
    // them.
    const double passes = retrieves() && estimator_.traits.needs_labels ? 2 : 1;
    cost_.model_seconds += count * passes * one.seconds;
    if (count > 0) cost_.fit_bytes = std::max(cost_.fit_bytes, one.bytes);
  }

  void calibrate(double settings, double rows) {
    if (!estimator_.traits.gives_scores) return;
    cost_.model_seconds += settings * rows * classes_ * seconds_to_calibrate_score;
  }

  /// Finds the neighbours of `queries` rows among `indexed` ones.
  void compare(double queries, double indexed, double features) {
    const double length = estimator_.traits.needs_labels ? classes_ + (retrieves() ? 64 : 0) : 0;
    cost_.model_seconds +=
        queries * indexed *
        (seconds_to_compare_pair + std::min(length, features) / multiply_adds_per_second);
  }

  void screen() {
    const bool tries_copies = copied_ > 0 && !options_.augment;
    if (study_.family_weights.size() == 1 && !tries_copies) return;
    std::vector<Hyperparameters> settings;
    for (const std::vector<double>& weights : study_.family_weights)
      settings.push_back({0, weights});
    const double sample = std::min(train_, std::max(1200.0, 6 * classes_));
    fit(folds_, fold_share() * sample * (1 + options_.augment.value_or(1)), columns_, settings);
    if (tries_copies) fit(folds_, fold_share() * sample, columns_, settings);
    calibrate(double(settings.size()) * (1 + tries_copies), sample);
  }

  void select(SearchKind search, int ranks) {
    SelectionOptions selection = options_.selection;
    selection.search = search;
    const double size = std::min<double>(selection.max_features, columns_);
    const bool ants = search == SearchKind::aco;
    const double scored = size * (ants ? double(selection.ants) * selection.ant_rounds : columns_) *
                          (search == SearchKind::sffs ? 2 : 1);
    const auto seconds = [&](double rows) {
      if (!is_scatter(selection.criterion))
        return scored * rows * rows * 2 / multiply_adds_per_second;
      // An ant crosses each new feature with the others; a step crosses one with all columns.
      return scored * (ants ? rows * size : rows + 2 * classes_ + 4 * size) *
             seconds_to_stream_value;
    };
    // Each step, or each ant, also weighs every column once, however few the rows are.
    const double weighed = columns_ * (ants ? double(selection.ants) * selection.ant_rounds : size);
    cost_.search_seconds += (1 + fitted_folds_) * weighed * seconds_to_weigh_column;
    const double rows = train_ + copied_;
    cost_.search_seconds += seconds(train_) + fitted_folds_ * seconds(fold_share() * rows) +
                            train_ * columns_ * seconds_to_read_value;
    cost_.search_bytes = std::max<double>(
        cost_.search_bytes, search_bytes(selection, size_t(rows), study_.columns, ranks));
    cost_.column_bytes = std::max(cost_.column_bytes, sizeof(float) * train_ * columns_ / ranks);
  }

  void validate(double features, const std::vector<double>& weights) {
    std::vector<Hyperparameters> settings;
    for (double shrinkage : estimator_.traits.shrinkages) settings.push_back({shrinkage, weights});
    if (options_.shrinkage) settings.resize(1);
    const auto tried = double(settings.size());
    const bool scores = estimator_.traits.gives_scores;
    const double held = fitted_folds_ * held_;
    const double rows = fold_share() * (train_ + copied_);
    const auto landmarks = double(estimator_.landmark_count(size_t(rows), fit_options(settings)));
    fit(fitted_folds_, landmarks > 0 ? std::min(rows, std::max(16 * landmarks, 16384.0)) : rows,
        features, settings);
    calibrate(retrieves() ? 2 * tried : tried, held);
    if (folds_ > 0 && (retrieves() || !scores))
      compare(tried * held, fold_share() * train_, features);
  }

  void test(double features, const std::vector<double>& weights) {
    fit(1, train_ + copied_, features, {{0, weights}});
    if (retrieves() || !estimator_.traits.gives_scores) compare(test_, train_, features);
    if (retrieves()) cost_.model_seconds += test_ * train_ * seconds_to_rank_pair;
  }

  const PlannedStudy& study_;
  const StudyOptions& options_;
  const Estimator& estimator_;
  double train_;
  double test_;
  double folds_;
  double classes_;
  double columns_;
  double copied_;
  double held_;  // the rows that one fold scores
  double fitted_folds_;
  StudyCost& cost_;
};

}  // namespace

StudyCost study_cost(const PlannedStudy& study, int ranks) {
  StudyCost cost;
  for (StudySize::Sides sides : study.size.splits) SplitCounter(study, sides, cost).count(ranks);
  return cost;
}

}  // namespace chromatex
