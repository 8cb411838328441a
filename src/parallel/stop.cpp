#include "parallel/stop.hpp"

#include <format>
#include <utility>

#include "core/error.hpp"

namespace chromatex {
namespace {

thread_local const StopSignal* obeyed_signal = nullptr;

}  // namespace

StopScope::StopScope(const StopSignal* signal) : enclosing_(std::exchange(obeyed_signal, signal)) {}

StopScope::~StopScope() { obeyed_signal = enclosing_; }

const StopSignal* current_stop_signal() { return obeyed_signal; }

bool stop_requested() { return obeyed_signal != nullptr && obeyed_signal->requested(); }

void throw_if_stopped() {
  if (!stop_requested()) return;
  throw Error(Status::stopped,
              std::format("stopped {}; run the same command again to resume",
                          obeyed_signal->out_of_time() ? "at the time limit" : "by a signal"));
}

}  // namespace chromatex
