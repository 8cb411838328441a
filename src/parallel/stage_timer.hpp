#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <string>

// What limits a job on many ranks, by stage. Only the main thread's work is entered.
namespace chromatex {

struct StageCost {
  double seconds = 0;
  double serial_seconds = 0;  // of the processor, in work that only rank 0 does
  size_t messages = 0;        // that this rank sent or received
  size_t bytes = 0;
};

/// Costs are entered under this name while it lives, and no longer under the enclosing stage's.
class Stage {
 public:
  explicit Stage(const char* name);
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;
  ~Stage();

 private:
  const char* enclosing_ = nullptr;
};

void enter_message(size_t bytes);
void run_serial(const std::function<void()>& work);

/// The costs since the last call.
std::map<std::string, StageCost> take_stage_costs();

}  // namespace chromatex
