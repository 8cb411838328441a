#include "parallel/stage_timer.hpp"

#include <ctime>
#include <utility>

#include "core/stopwatch.hpp"

namespace chromatex {
namespace {

double read_clock(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

double processor_seconds_of(const std::function<void()>& work, clockid_t clock) {
  const double before = read_clock(clock);
  work();
  return read_clock(clock) - before;
}

struct StageTimer {
  std::map<std::string, StageCost> costs;
  const char* stage = "other";
  Stopwatch since_change;
  double processor_at_change = read_clock(CLOCK_PROCESS_CPUTIME_ID);

  StageCost& current() { return costs[stage]; }

  const char* change_to(const char* next) {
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
  const double seconds = processor_seconds_of(work, CLOCK_THREAD_CPUTIME_ID);
  stage_timer.current().serial_seconds += seconds;
}

void run_waiting(const std::function<void()>& wait) {
  const double seconds = processor_seconds_of(wait, CLOCK_THREAD_CPUTIME_ID);
  stage_timer.current().processor_seconds -= seconds;
}

std::map<std::string, StageCost> take_stage_costs() {
  stage_timer.change_to(stage_timer.stage);
  return std::exchange(stage_timer.costs, {});
}

}  // namespace chromatex
