#pragma once

#include <atomic>
#include <limits>

#include "core/stopwatch.hpp"

namespace chromatex {

/// Asks a job to save its work and stop.
class StopSignal {
 public:
  /// The signal is also raised whenever `parent` is.
  explicit StopSignal(const StopSignal* parent = nullptr) : parent_(parent) {}

  /// Safe to call from any thread, and from a signal handler.
  void request() { requested_ = true; }
  /// Raises the signal this long after it was made. Call it before the job starts.
  void set_time_limit(double seconds) { time_limit_ = seconds; }

  bool requested() const {
    return requested_ || age_.seconds() >= time_limit_ ||
           (parent_ != nullptr && parent_->requested());
  }
  bool out_of_time() const {
    return age_.seconds() >= time_limit_ || (parent_ != nullptr && parent_->out_of_time());
  }

 private:
  const StopSignal* parent_;
  std::atomic<bool> requested_ = false;
  double time_limit_ = std::numeric_limits<double>::infinity();
  Stopwatch age_;
};

/// While it lives, this thread obeys `signal`, and so do the threads that work for it.
class StopScope {
 public:
  explicit StopScope(const StopSignal* signal);
  StopScope(const StopScope&) = delete;
  StopScope& operator=(const StopScope&) = delete;
  ~StopScope();

 private:
  const StopSignal* enclosing_;
};

/// The signal that this thread obeys, or null.
const StopSignal* current_stop_signal();

/// Whether this rank has been asked to stop. Ranks hear at different moments, so they must vote.
bool stop_requested();

/// Throws an Error with Status::stopped if so. Call it only inside Communicator::agree() or a task
/// of distribute(), which carry the error to the other ranks.
void throw_if_stopped();

}  // namespace chromatex
