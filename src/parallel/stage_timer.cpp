#include "parallel/stage_timer.hpp"

#include <ctime>
#include <experimental/scope>
#include <utility>

#include "core/stopwatch.hpp"

namespace chromatex {
namespace {

double read_clock(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

struct StageTimer {
  std::map<std::string, StageCost> costs;
  const char* stage = "other";
  Stopwatch since_change;
  bool serial = false;
  bool waiting = false;
  double thread_at_change = read_clock(CLOCK_THREAD_CPUTIME_ID);
  double processor_at_change = read_clock(CLOCK_PROCESS_CPUTIME_ID);

  StageCost& current() { return costs[stage]; }

  /// Books this thread's time since the last call.
  void book_thread() {
    const double now = read_clock(CLOCK_THREAD_CPUTIME_ID);
    const double seconds = now - std::exchange(thread_at_change, now);
    if (serial) {
      current().serial_seconds += seconds;
    } else if (waiting) {
      current().processor_seconds -= seconds;
    }
  }

  void run_with(bool& flag, const std::function<void()>& work) {
    book_thread();
    const bool before = std::exchange(flag, true);
    const std::experimental::scope_exit restore([&] {
      book_thread();
      flag = before;
    });
    work();
  }

  const char* change_to(const char* next) {
    book_thread();
    const double processor = read_clock(CLOCK_PROCESS_CPUTIME_ID);
    current().processor_seconds += processor - std::exchange(processor_at_change, processor);
    current().seconds += since_change.seconds();
    since_change.restart();
    return std::exchange(stage, next);
  }
};

thread_local StageTimer stage_timer;

}  // namespace

Stage::Stage(const char* name) : enclosing_(stage_timer.change_to(name)) {}

Stage::~Stage() { stage_timer.change_to(enclosing_); }

void count_message(size_t bytes) {
  ++stage_timer.current().messages;
  stage_timer.current().bytes += bytes;
}

void run_serial(const std::function<void()>& work) {
  stage_timer.run_with(stage_timer.serial, work);
}

void run_waiting(const std::function<void()>& wait) {
  stage_timer.run_with(stage_timer.waiting, wait);
}

std::map<std::string, StageCost> take_stage_costs() {
  stage_timer.change_to(stage_timer.stage);
  return std::exchange(stage_timer.costs, {});
}

}  // namespace chromatex
