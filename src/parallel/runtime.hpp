#pragma once

#include <cstddef>

#include "core/error.hpp"
#include "parallel/stop.hpp"

namespace chromatex {

/// Holds MPI open for the life of the program, and sets the thread count to the cores allotted to
/// this rank. Without a launcher there is one rank, and MPI is neither started nor listening.
class Runtime {
 public:
  Runtime();
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;
  ~Runtime();

  /// The default memory budget: the least that any rank is allowed.
  size_t memory() const { return memory_; }

  /// Refuses tasks that Slurm started without MPI, each of which would do the whole job.
  void check_launcher() const;

  /// Ends all ranks at once, for an error that they could not agree on.
  [[noreturn]] static void abort(Status status);

 private:
  bool launched_;
  size_t memory_ = 0;
};

/// From now on USR1, TERM and INT raise `signal`, which must live as long as the process.
void stop_on_signals(StopSignal& signal);

}  // namespace chromatex
