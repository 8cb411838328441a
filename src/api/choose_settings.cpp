#include "api/choose_settings.hpp"

#include <algorithm>
#include <cmath>

namespace chromatex {
namespace {

// New images are given this much more room than held-out training rows took.
constexpr double distance_allowance = 1.25;
constexpr double novelty_allowance = 1.5;

/// The first of 0 .. count - 1 with the greatest merit.
size_t best_of(size_t count, const auto& merit) {
  return std::ranges::max(first_indices(count), {}, merit);
}

/// The best rate wins. A tie goes to the smaller, or with `richer` or no rate to the larger.
std::pair<double, ptrdiff_t> merit_of(std::optional<double> rate, const Candidate& candidate,
                                      bool richer) {
  const auto size = std::ssize(candidate.features);
  return {rate.value_or(0), rate && !richer ? -size : size};
}

/// What some folds say of each size and setting.
struct FoldScores {
  const Grid& grid;
  size_t training_rows;
  std::vector<const Record*> folds;

  double hits(size_t size, size_t setting) const {
    double total = 0;
    for (const Record* fold : folds) total += fold->at("hits").at(size * grid.size() + setting);
    return total;
  }

  /// What 99% of the `held` rows of all folds stay under.
  double high_quantile(const char* field, size_t size, size_t setting, size_t held) const {
    const size_t tail = tail_size(training_rows);
    const size_t first = (size * grid.shrinkages.size() + variant(setting)) * tail;
    std::vector<double> values;
    for (const Record* fold : folds) {
      for (size_t k = 0; k < tail; ++k) values.push_back(fold->at(field).at(first + k));
    }
    std::ranges::sort(values, std::greater());
    return values[tail_size(held) - 1];
  }

  size_t variant(size_t setting) const { return setting / grid.neighbours.size(); }

  /// Ties go to the shrinkage that is usual for this many rows, and then to fewer neighbours.
  size_t best_setting(size_t size) const {
    const double usual = 0.3 * std::pow(std::min(1.0, 700.0 / training_rows), 2);
    return best_of(grid.size(), [&](size_t setting) {
      return std::pair(hits(size, setting),
                       -std::abs(std::log((grid.shrinkages[variant(setting)] + 1e-30) / usual)));
    });
  }
};

/// The best of many sizes and settings is partly luck, and a search has many more than the full
/// model. So each fold is scored at those that the other folds prefer.
double hits_without_hindsight(const FoldScores& all, const Run& run, bool richer) {
  double total = 0;
  for (const Record* fold : all.folds) {
    FoldScores others = all;
    std::erase(others.folds, fold);
    const size_t size = best_of(run.candidates.size(), [&](size_t k) {
      return merit_of(others.hits(k, others.best_setting(k)), run.candidates[k], richer);
    });
    total += FoldScores{all.grid, 0, {fold}}.hits(size, others.best_setting(size));
  }
  return total;
}

}  // namespace

void choose_settings(Run& run, const CrossValidator& validator, const Split& trial,
                     std::span<const Record> folds, const Record* tested) {
  const Grid& grid = validator.grid();
  const size_t held = std::ranges::count_if(trial.folds, [](int fold) { return fold >= 0; });
  FoldScores all{grid, trial.train.size(), {}};
  for (const Record& fold : folds) all.folds.push_back(&fold);
  for (size_t size = 0; size < run.candidates.size(); ++size) {
    const size_t best = all.best_setting(size);
    Candidate& candidate = run.candidates[size];
    candidate.shrinkage = grid.shrinkages[all.variant(best)];
    candidate.neighbours = grid.neighbours[best % grid.neighbours.size()];
    if (tested != nullptr) {
      candidate.test = FoldScores{grid, 0, {tested}}.hits(size, best) / trial.test.size();
    }
    if (folds.empty()) continue;
    candidate.validation = all.hits(size, best) / held;
    candidate.familiarity = {distance_allowance * all.high_quantile("far", size, best, held),
                             novelty_allowance * all.high_quantile("strange", size, best, held)};
  }
  // An index must also order the images within a class, which precision does not see.
  const bool richer = validator.options().task == Task::retrieve;
  run.chosen = best_of(run.candidates.size(), [&](size_t size) {
    const Candidate& candidate = run.candidates[size];
    return merit_of(candidate.test ? candidate.test : candidate.validation, candidate, richer);
  });
  if (!folds.empty()) run.validation = hits_without_hindsight(all, run, richer) / held;
}

size_t best_run(const std::vector<Run>& runs) {
  return best_of(runs.size(), [&](size_t k) {
    const Candidate& best = runs[k].best();
    return merit_of(best.test ? best.test : runs[k].validation, best, false);
  });
}

}  // namespace chromatex
