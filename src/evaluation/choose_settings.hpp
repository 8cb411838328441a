#pragma once

#include <span>

#include "evaluation/cross_validator.hpp"

namespace chromatex {

/// The results of one fold, by candidate and then by setting.
struct ValidatedFold {
  const Fold* fold = nullptr;
  std::vector<std::vector<FoldResult>> results;
};

/// The candidates of one search after validation.
struct Choice {
  std::vector<Candidate> candidates;  // by rising size
  size_t chosen = 0;
  /// The rate of the whole procedure on the training rows' folds, under either protocol.
  std::optional<double> validation;
  /// What searches are compared by. Higher is better.
  std::optional<double> merit;

  const Candidate& best() const { return candidates[chosen]; }

  static auto fields(auto& self) {
    return std::tie(self.candidates, self.chosen, self.validation, self.merit);
  }
};

/// Gives each candidate its best setting, and chooses one. A model that gives scores is judged by
/// its balanced Brier score, and any other by its rate. Under the paper protocol, `on_test` holds
/// the results on the test rows, and those choose the candidate; otherwise it is null.
Choice choose_settings(const CrossValidator& validator, std::vector<Candidate> candidates,
                       const std::vector<Hyperparameters>& settings,
                       std::span<const ValidatedFold> folds, const ValidatedFold* on_test,
                       size_t training_rows);

/// The position of the best of the choices, which follow the options' searches.
size_t best_choice(const CrossValidator& validator, std::span<const Choice> choices);

/// The means over the held-out rows, for one setting of a classifier that gives scores.
struct SettingScore {
  double rate = 0;
  double merit = 0;  // minus the Brier score
};

/// Scores each setting of the folds' first candidate.
std::vector<SettingScore> score_settings(const CrossValidator& validator,
                                         std::span<const ValidatedFold> folds);

/// Whether one Brier score is lower than another by a twentieth, and by at least 0.005.
constexpr bool is_clearly_better(double merit, double other) {
  return merit - other > std::max(-other / 20, 0.005);
}

}  // namespace chromatex
