#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <string>

// Measures each stage of a job, to show what limits it on many ranks. Each thread has its own
// account, and a job reports that of the thread which called it.
namespace chromatex {

struct StageCost {
  double seconds = 0;
  double serial_seconds = 0;     // processor time in work that only rank 0 does
  size_t messages = 0;           // that this rank sent or received
  size_t bytes = 0;              // in those messages
  double processor_seconds = 0;  // of all this rank's threads, without waiting for other ranks
};

/// While it lives, costs count for this stage instead of the enclosing one.
class Stage {
 public:
  explicit Stage(const char* name);
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;
  ~Stage();

 private:
  const char* enclosing_;
};

/// Counts a message of this size.
void count_message(size_t bytes);

/// Runs `work`, and counts it as work that only rank 0 does.
void run_serial(const std::function<void()>& work);

/// Runs `wait`. MPI spins while it waits, so this thread's processor time in it is not counted.
void run_waiting(const std::function<void()>& wait);

/// The costs since the last call.
std::map<std::string, StageCost> take_stage_costs();

}  // namespace chromatex
