#include "parallel/progress.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <format>
#include <utility>

#include "core/error.hpp"

namespace chromatex {

std::string duration_text(double seconds) {
  if (seconds < 10) return std::format("{:.1f} s", seconds);
  if (seconds < 120) return std::format("{:.0f} s", seconds);
  return seconds < 7200 ? std::format("{:.0f} min", seconds / 60)
                        : std::format("{:.1f} h", seconds / 3600);
}

std::string size_text(double bytes) {
  return bytes < 1e9 ? std::format("{:.0f} MB", std::max(1.0, bytes / 1e6))
                     : std::format("{:.1f} GB", bytes / 1e9);
}

Progress::Progress(bool speaks, bool quiet)
    : speaks_(speaks), quiet_(quiet || !speaks), terminal_(isatty(STDERR_FILENO) != 0) {}

void Progress::begin(std::string stage, double total, std::string unit, double done) {
  stage_ = std::move(stage);
  unit_ = std::move(unit);
  total_ = total;
  done_ = done_before_ = done;
  since_begin_.restart();
  since_shown_.restart();
  record(progress_text(done, false));
}

std::string Progress::progress_text(double done, bool with_bar) const {
  std::string text = stage_ + ":";
  if (with_bar) {
    const auto filled = static_cast<size_t>(20 * std::min(1.0, done / total_));
    text += std::format(" [{:.<20}]", std::string(filled, '#'));
  }
  text += std::format(" {:.0f}/{:.0f} {}", done_, total_, unit_);
  const double rate = (done - done_before_) / since_begin_.seconds();
  if (!(rate > 0)) return text;
  return text + std::format(", {:.{}f}/s, {} left", rate, rate < 10 ? 2 : 0,
                            duration_text(std::max(0.0, total_ - done) / rate));
}

void Progress::advance(double units, double part) {
  done_ += units;
  if (since_recorded_.seconds() > 1) {
    since_recorded_.restart();
    record(progress_text(done_ + part, false));
  }
  // In a log, the gap grows with the stage, so that a long job does not fill it.
  const double gap = terminal_ ? 0.1 : std::clamp(since_begin_.seconds() / 4, 10.0, 300.0);
  if (quiet_ || since_shown_.seconds() < gap) return;
  since_shown_.restart();
  bar_shown_ = terminal_;
  std::string text = progress_text(done_ + part, terminal_);
  // A line that wraps cannot be redrawn.
  winsize window{};
  if (terminal_ && ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0 &&
      text.size() >= window.ws_col) {
    text = progress_text(done_ + part, false).substr(0, window.ws_col - 1);
  }
  std::fputs((terminal_ ? "\r" + text + "\033[K" : text + "\n").c_str(), stderr);
}

void Progress::end() {
  clear_bar();
  if (done_ == done_before_) return;
  note(std::format("{}: {:.0f} {} in {}", stage_, done_ - done_before_,
                   unit_.substr(0, unit_.size() - (done_ - done_before_ == 1)),
                   duration_text(since_begin_.seconds())));
}

void Progress::note(const std::string& text) {
  if (!quiet_) warn(text);
}

void Progress::warn(const std::string& text) {
  if (!speaks_) return;
  clear_bar();
  std::fputs((text + "\n").c_str(), stderr);
}

void Progress::record(const std::string& state) const {
  try {
    if (speaks_ && !status_file_.empty()) write_file(status_file_, state + "\n", Durability::later);
  } catch (const Error&) {
    // Ignored: the status is not worth stopping a job for.
  }
}

void Progress::record_end(const std::string& reason) const {
  record(std::format("{}: {:.0f}/{:.0f} {}, then {}", stage_, done_, total_, unit_, reason));
}

void Progress::clear_bar() {
  if (std::exchange(bar_shown_, false)) std::fputs("\r\033[K", stderr);
}

}  // namespace chromatex
