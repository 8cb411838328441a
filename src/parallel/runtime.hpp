#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "core/error.hpp"
#include "parallel/heartbeat.hpp"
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

  /// Empty, or advice on a launcher that has bound the ranks so that cores stay idle.
  const std::string& binding_note() const { return binding_note_; }

  /// Refuses tasks that a launcher started without joining them in MPI, since each would do the
  /// whole job. Only the first task returns to say so; the others exit.
  void check_launcher() const;

  /// Ends all ranks at once, for an error that they could not agree on.
  [[noreturn]] static void abort(Status status);

 private:
  bool launched_;
  size_t memory_ = 0;
  std::string binding_note_;
  std::optional<Heartbeat> heartbeat_;
};

/// From now on USR1, TERM and INT raise `signal`, which must live as long as the process.
void stop_on_signals(StopSignal& signal);

/// Turns off OpenMP's binding of threads, under which all tasks of a rank would share one core.
/// OpenMP binds when it is loaded, so this must run from the program's .preinit_array.
void unbind_openmp_threads(char** environment);

}  // namespace chromatex
