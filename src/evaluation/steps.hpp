#pragma once

#include <functional>

#include "models/estimator.hpp"
#include "parallel/step_store.hpp"
#include "selection/select.hpp"

namespace chromatex {

/// A piece of a study that is computed once and then kept.
struct Step {
  /// A hash of all that the result depends on.
  Fingerprint key;
  FitCost cost;
  /// Collective over the context's ranks. Its result is the same for any of them.
  std::function<Record(const Context&)> compute;
  /// How far the step advances the progress bar.
  double progress = 1;
  /// Run it on all ranks together, however short it is.
  bool on_all_ranks = false;
};

/// Runs the steps that a StepStore lacks. Its members are collective.
class StepRunner {
 public:
  /// Only rank 0 uses `store`.
  StepRunner(const Context& context, StepStore* store) : context_(context), store_(store) {}

  const Context& context() const { return context_; }

  /// Runs one search on all ranks, from its last saved round. `rows` is a hash of the problem's
  /// values, labels and groups. All ranks get the result.
  Selection select(ColumnShare& share, const SelectionProblem& problem,
                   const SelectionOptions& options, const Fingerprint& rows) const;

  /// Runs `work` on all ranks, with a context in which its fit is checkpointed part-way. `key` is
  /// a hash of all that the fit depends on.
  void run_with_checkpoints(const Fingerprint& key,
                            const std::function<void(const Context&)>& work) const;

  /// Long steps run one after another on all ranks, and short ones side by side, each on one rank.
  /// Only rank 0 gets the results.
  std::vector<Record> run(const std::vector<Step>& steps) const;

 private:
  const Context& context_;
  StepStore* store_;
};

}  // namespace chromatex
