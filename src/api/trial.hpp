#pragma once

#include "api/cross_validator.hpp"
#include "api/steps.hpp"

namespace chromatex {

/// A subset size with the settings that validated best at it.
struct Candidate {
  Indices features;
  double shrinkage = 0;
  int neighbours = 1;
  std::optional<double> validation;
  std::optional<double> test;  // under the paper protocol
  std::optional<Familiarity> familiarity;
};

/// One search's part in a trial.
struct Run {
  SearchKind search = SearchKind::none;
  Selection selection;                // on all training rows
  std::vector<Selection> by_fold;     // on each validation fold's training rows
  std::vector<Candidate> candidates;  // by rising size
  size_t chosen = 0;
  std::optional<double> validation;  // from training rows alone, under either protocol
  Record tested;                     // from CrossValidator::test(), on rank 0

  const Candidate& best() const { return candidates[chosen]; }
};

struct TrialOutcome {
  std::vector<Run> runs;
  size_t chosen = 0;
};

/// Selects, validates, chooses and tests, for every search of the options.
TrialOutcome run_trial(const StepRunner& runner, const CrossValidator& validator,
                       const Split& trial, bool keep_metrics);

/// How many times run_trial() advances the monitor.
size_t steps_in(const Split& trial, const StudyOptions& options);

/// The step that fits a candidate on `train` and scores it on `test`.
Step test_step(const CrossValidator& validator, const Indices& train, const Indices& test,
               const Candidate& candidate, bool keep_metric);

/// The largest subset of a path that has at most `size` features, or else its smallest.
const Indices& subset_near(const Selection& selection, size_t size);

}  // namespace chromatex
