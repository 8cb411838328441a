#pragma once

#include <functional>

#include "parallel/communicator.hpp"
#include "parallel/progress.hpp"
#include "selection/select.hpp"
#include "store/checkpoint.hpp"

namespace chromatex {

/// Work that one rank does whole.
struct Step {
  Fingerprint key;
  size_t values = 0;  // how much of the table it holds
  std::function<Record()> compute;
  double progress = 1;  // what it adds to the monitor
};

/// Runs what the checkpoint lacks, and keeps it there. Each finished piece advances the monitor.
class StepRunner {
 public:
  /// `checkpoint` is null except on rank 0.
  StepRunner(const Communicator& comm, Checkpoint* checkpoint, Progress& progress)
      : comm_(comm), checkpoint_(checkpoint), progress_(progress) {}

  const Communicator& comm() const { return comm_; }
  Progress& progress() const { return progress_; }

  /// One search on all ranks, resumed from its last saved round. `rows` stands for the problem's
  /// values, labels and groups. All ranks get the result.
  Selection select(const SelectionProblem& problem, const SelectionOptions& options,
                   const Fingerprint& rows) const;

  /// Steps side by side on the ranks. Only rank 0 gets the records.
  std::vector<Record> run(const std::vector<Step>& steps) const;

 private:
  const Communicator& comm_;
  Checkpoint* checkpoint_;
  Progress& progress_;
};

}  // namespace chromatex
