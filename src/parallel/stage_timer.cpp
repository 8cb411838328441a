#include "parallel/stage_timer.hpp"

#include <ctime>
#include <thread>
#include <utility>

#include "core/stopwatch.hpp"

namespace chromatex {
namespace {

struct Ledger {
  std::map<std::string, StageCost> costs;
  const char* stage = "other";
  Stopwatch since_change;

  const char* change_to(const char* next) {
    costs[stage].seconds += since_change.seconds();
    since_change.restart();
    return std::exchange(stage, next);
  }
} ledger;

const std::thread::id main_thread = std::this_thread::get_id();

bool on_main_thread() { return std::this_thread::get_id() == main_thread; }

// Unlike the clock on the wall, it stands still while other ranks have the core.
double processor_seconds() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

}  // namespace

Stage::Stage(const char* name) {
  if (on_main_thread()) enclosing_ = ledger.change_to(name);
}

Stage::~Stage() {
  if (enclosing_ != nullptr) ledger.change_to(enclosing_);
}

void enter_message(size_t bytes) {
  StageCost& cost = ledger.costs[ledger.stage];
  ++cost.messages;
  cost.bytes += bytes;
}

void run_serial(const std::function<void()>& work) {
  const double before = processor_seconds();
  work();
  if (on_main_thread()) ledger.costs[ledger.stage].serial_seconds += processor_seconds() - before;
}

std::map<std::string, StageCost> take_stage_costs() {
  ledger.change_to(ledger.stage);
  return std::exchange(ledger.costs, {});
}

}  // namespace chromatex
