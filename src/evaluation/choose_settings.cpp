#include "evaluation/choose_settings.hpp"

#include <algorithm>
#include <cmath>

namespace chromatex {
namespace {

/// New images may lie this much farther from the index than held-out training rows did.
constexpr double distance_allowance = 1.25;

/// The first of 0 .. count - 1 with the greatest merit.
size_t best_of(size_t count, const auto& merit) {
  return std::ranges::max(first_indices(count), {}, merit);
}

/// Orders candidates by merit. A tie goes to the smaller one, unless `larger` is set or there is
/// no merit to go by.
std::pair<double, ptrdiff_t> rank_of(std::optional<double> merit, const Candidate& candidate,
                                     bool larger) {
  const auto size = std::ssize(candidate.features);
  return {merit.value_or(0), merit && !larger ? -size : size};
}

/// The sum over the folds, without the fold `left_out`.
double sum_without(const std::vector<double>& by_fold, int left_out = -1) {
  double sum = 0;
  for (int fold = 0; fold < std::ssize(by_fold); ++fold)
    sum += fold == left_out ? 0 : by_fold[fold];
  return sum;
}

double total_weight(const Fold& fold) {
  return std::ranges::fold_left(fold.weights, 0.0, std::plus());
}

/// One point of the grid of settings and voter counts, for one candidate.
struct GridPoint {
  size_t setting = 0;
  size_t voters = 0;  // a position in CrossValidator::voter_counts
  Calibration calibration = {};
  std::vector<double> hits = {};   // by fold
  std::vector<double> merit = {};  // by fold
};

double hits_of(const CrossValidator& validator, const ValidatedFold& validated, size_t candidate,
               const GridPoint& point) {
  const FoldResult& result = validated.results[candidate][point.setting];
  if (!result.hits.empty()) return result.hits[point.voters];
  double hits = 0;
  for (size_t row = 0; row < result.scores.rows(); ++row) {
    const std::vector<float> p = point.calibration.probabilities(result.scores.row(row));
    const int label = validator.data.plan.labels[validated.fold->held[row]];
    if (std::ranges::max_element(p) - p.begin() == label) hits += validated.fold->weights[row];
  }
  return hits;
}

/// Fits the calibration on all folds' scores, and gives each fold minus its Brier score as merit.
void calibrate(const CrossValidator& validator, std::span<const ValidatedFold> folds,
               size_t candidate, GridPoint& point) {
  Indices labels;
  for (const ValidatedFold& one : folds) {
    labels.append_range(pick(validator.data.plan.labels, one.fold->held));
  }
  Matrix<float> scores(labels.size(), validator.data.plan.classes.size());
  float* next = scores.data();
  for (const ValidatedFold& one : folds) {
    next = std::ranges::copy(one.results[candidate][point.setting].scores.values(), next).out;
  }
  point.calibration = Calibration::fit(scores, labels);
  const std::vector<double> errors = point.calibration.brier_scores(scores, labels);
  // Like the hits, the merit counts for all held-out rows, of which these may be a sample.
  double held = 0;
  for (const ValidatedFold& one : folds) held += total_weight(*one.fold);
  const double scale = held / static_cast<double>(labels.size());
  size_t row = 0;
  for (const ValidatedFold& one : folds) {
    double& merit = point.merit.emplace_back();
    for (const size_t end = row + one.fold->held.size(); row < end; ++row) {
      merit -= scale * errors[row];
    }
  }
}

std::vector<GridPoint> score_grid(const CrossValidator& validator, size_t settings,
                                  std::span<const ValidatedFold> folds, size_t candidate) {
  const size_t voter_counts = validator.voter_counts.size();
  std::vector<GridPoint> grid(settings * voter_counts);
  const bool calibrates = validator.estimator.traits.gives_scores && !folds.empty();
  const auto score = [&](size_t k) {
    GridPoint& point = grid[k] = {k / voter_counts, k % voter_counts};
    if (calibrates) calibrate(validator, folds, candidate, point);
    for (const auto& fold : folds) point.hits.push_back(hits_of(validator, fold, candidate, point));
    if (!calibrates) point.merit = point.hits;
  };
  parallel_runs(grid.size(), calibrates ? 1 : grid.size(), [&](size_t begin, size_t end) {
    for (size_t k = begin; k < end; ++k) score(k);
  });
  return grid;
}

Familiarity familiarity_of(const Estimator& estimator, std::span<const ValidatedFold> folds,
                           size_t candidate, size_t setting) {
  const auto percentile_99 = [&](std::vector<float> FoldResult::* member) {
    std::vector<float> values;
    size_t rows = 0;
    for (const ValidatedFold& one : folds) {
      values.append_range(one.results[candidate][setting].*member);
      rows += one.fold->held.size();
    }
    std::ranges::sort(values, std::greater());
    return values[std::min(tail_size(rows), values.size()) - 1];
  };
  Familiarity familiarity;
  familiarity.novelty = estimator.traits.novelty_allowance * percentile_99(&FoldResult::novelties);
  if (!estimator.traits.gives_scores) {
    familiarity.distance = distance_allowance * percentile_99(&FoldResult::distances);
  }
  return familiarity;
}

}  // namespace

Choice choose_settings(const CrossValidator& validator, std::vector<Candidate> candidates,
                       const std::vector<Hyperparameters>& settings,
                       std::span<const ValidatedFold> folds, const ValidatedFold* on_test,
                       size_t training_rows) {
  std::vector<std::vector<GridPoint>> grids;
  for (size_t k = 0; k < candidates.size(); ++k) {
    grids.push_back(score_grid(validator, settings.size(), folds, k));
  }
  // Ties go to the shrinkage that is usual for this many rows, and then to fewer voters.
  const double usual = validator.estimator.usual_shrinkage(training_rows);
  const auto best_point = [&](size_t candidate, int left_out) -> const GridPoint& {
    const std::vector<GridPoint>& grid = grids[candidate];
    return grid[best_of(grid.size(), [&](size_t k) {
      const double shrinkage = settings[grid[k].setting].shrinkage + 1e-30;
      return std::pair(sum_without(grid[k].merit, left_out),
                       -std::abs(std::log(shrinkage / usual)));
    })];
  };
  double held = 0;
  for (const ValidatedFold& one : folds) held += total_weight(*one.fold);
  std::vector<std::optional<double>> merits;
  for (size_t k = 0; k < candidates.size(); ++k) {
    const GridPoint& best = best_point(k, -1);
    Candidate& candidate = candidates[k];
    candidate.setting = settings[best.setting];
    candidate.voters = validator.voter_counts[best.voters];
    candidate.calibration = best.calibration;
    std::optional<double>& merit = merits.emplace_back();
    if (!folds.empty()) {
      candidate.validation = sum_without(best.hits) / held;
      candidate.familiarity = familiarity_of(validator.estimator, folds, k, best.setting);
      merit = sum_without(best.merit) / held;
    }
    if (on_test != nullptr) {
      merit = candidate.test = hits_of(validator, *on_test, k, best) / total_weight(*on_test->fold);
    }
  }
  // An index must also order the images within a class, which precision does not measure.
  const bool larger = validator.options.task == Task::retrieve;
  Choice choice;
  choice.chosen = best_of(candidates.size(),
                          [&](size_t k) { return rank_of(merits[k], candidates[k], larger); });

  // The best of many sizes and settings is partly luck, and a search has many more of them than
  // the full model. So each fold is scored at the size and setting that the other folds prefer.
  double hits = 0;
  double merit = 0;
  for (int fold = 0; fold < std::ssize(folds); ++fold) {
    const size_t size = best_of(candidates.size(), [&](size_t k) {
      return rank_of(sum_without(best_point(k, fold).merit, fold), candidates[k], larger);
    });
    hits += best_point(size, fold).hits[fold];
    merit += best_point(size, fold).merit[fold];
  }
  if (!folds.empty()) {
    choice.validation = hits / held;
    choice.merit = merit / held;
  }
  if (on_test != nullptr) choice.merit = candidates[choice.chosen].test;
  choice.candidates = std::move(candidates);
  return choice;
}

size_t best_choice(const CrossValidator& validator, std::span<const Choice> choices) {
  const size_t best = best_of(choices.size(), [&](size_t k) {
    return rank_of(choices[k].merit, choices[k].best(), false);
  });
  const std::vector<SearchKind>& searches = validator.options.searches;
  const size_t full = std::ranges::find(searches, SearchKind::none) - searches.begin();
  if (!validator.estimator.traits.gives_scores || full == searches.size() ||
      choices[best].best().test)
    return best;
  // A few selected features hold up less well on new images than all do, which validation cannot
  // see.
  return is_clearly_better(choices[best].merit.value_or(0), choices[full].merit.value_or(0)) ? best
                                                                                             : full;
}

std::vector<SettingScore> score_settings(const CrossValidator& validator,
                                         std::span<const ValidatedFold> folds) {
  double held = 0;
  for (const ValidatedFold& one : folds) held += total_weight(*one.fold);
  std::vector<SettingScore> scores;
  for (const GridPoint& point : score_grid(validator, folds[0].results[0].size(), folds, 0)) {
    scores.push_back({sum_without(point.hits) / held, sum_without(point.merit) / held});
  }
  return scores;
}

}  // namespace chromatex
