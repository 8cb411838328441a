#pragma once

#include <algorithm>
#include <cstddef>

#include "parallel/communicator.hpp"
#include "parallel/progress.hpp"
#include "parallel/stop.hpp"
#include "parallel/threads.hpp"

namespace chromatex {

class PartialResults;

/// Where a job runs and what it may use. Every stage takes one from its caller.
struct Context {
  Communicator comm;
  Progress& progress;
  /// The bytes that a rank may hold in all, the same on every rank. Every stage sizes its blocks
  /// and its concurrency by it.
  size_t memory = size_t{2} << 30;
  int threads = thread_count();
  /// Null if nothing can stop the job.
  const StopSignal* stop = current_stop_signal();
  /// Set on all ranks while they run a step that is worth checkpointing part-way.
  PartialResults* partial_results = nullptr;

  /// How many tasks of this size a rank may run at once, from 1 to `threads`. Tasks get half of
  /// the memory, and the rest is for the program and the job's lists of rows.
  int tasks_in_memory(size_t bytes_each) const {
    return static_cast<int>(std::clamp<size_t>(memory / 2 / (bytes_each + 1), 1, threads));
  }

  /// The context of a task that runs on one rank, as one of `tasks` at once. Call it in the task.
  Context for_task(Progress& task_progress, int tasks) const {
    return {Communicator::solo(), task_progress, memory / tasks};
  }
};

/// Lets inner loops on this thread reach a context's threads and stop signal, through
/// thread_count() and throw_if_stopped(). Every entry point of the api opens one.
class ContextScope {
 public:
  explicit ContextScope(const Context& context) : stop_(context.stop) {
    set_thread_count(context.threads);
  }
  ~ContextScope() { set_thread_count(threads_before_); }

 private:
  StopScope stop_;
  int threads_before_ = thread_count();
};

}  // namespace chromatex
