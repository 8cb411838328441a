#include "parallel/stop.hpp"

#include <sys/time.h>

#include <atomic>
#include <cmath>
#include <csignal>
#include <format>

#include "core/error.hpp"

namespace chromatex {
namespace {

std::atomic<int> stop_signal = 0;
std::atomic<int> stop_requests = 0;

void note_signal(int signal) { stop_signal = signal; }

}  // namespace

void stop_on_signals() {
  struct sigaction action{};
  action.sa_handler = note_signal;
  action.sa_flags = SA_RESTART;
  for (int signal : {SIGUSR1, SIGTERM, SIGINT, SIGALRM}) sigaction(signal, &action, nullptr);
  // A file size limit then fails the write, as a full disk does.
  std::signal(SIGXFSZ, SIG_IGN);
}

void stop_after(double seconds) {
  const auto microseconds = static_cast<long>(std::ceil(seconds * 1e6));
  const itimerval timer{{}, {microseconds / 1'000'000, microseconds % 1'000'000}};
  setitimer(ITIMER_REAL, &timer, nullptr);
}

StopRequest::StopRequest() { ++stop_requests; }

StopRequest::~StopRequest() { --stop_requests; }

bool stop_requested() { return stop_signal != 0 || stop_requests > 0; }

void throw_if_stopped() {
  if (!stop_requested()) return;
  throw Error(Status::stopped,
              std::format("stopped {}; run the same command again to resume",
                          stop_signal == SIGALRM ? "at the time limit" : "by a signal"));
}

}  // namespace chromatex
