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

/// The position of the best of several searches' choices.
size_t best_choice(std::span<const Choice> choices);

}  // namespace chromatex
