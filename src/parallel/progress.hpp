#pragma once

#include <string>

#include "core/files.hpp"
#include "core/stopwatch.hpp"

namespace chromatex {

/// Tells the user how work is going, on standard error: a bar on a terminal, and a line now and
/// then in a log. Only rank 0's prints; a default one is silent.
class Progress {
 public:
  Progress() = default;
  Progress(bool speaks, bool quiet);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { clear_bar(); }

  /// From now on the latest progress is also kept in this file, for `status`. Empty for none.
  void keep_in(fs::path status_file) { status_file_ = std::move(status_file); }

  /// `done` of the `total` are there from an earlier run.
  void begin(std::string stage, double total, std::string unit, double done = 0);
  /// `part` is the finished share of a unit under way.
  void advance(double units, double part = 0);
  /// Counts units that an earlier run finished.
  void skip(double units) {
    done_ += units;
    done_before_ += units;
  }
  void end();

  /// Silenced by --quiet.
  void note(const std::string& text);
  void warn(const std::string& text);
  /// Writes the status file.
  void record(const std::string& state) const;
  /// Records why the work ended early, after how far it got.
  void record_end(const std::string& reason) const;

 private:
  std::string progress_text(double done, bool with_bar) const;
  void clear_bar();

  bool speaks_ = false;
  bool quiet_ = true;
  bool terminal_ = false;
  bool bar_shown_ = false;
  fs::path status_file_;
  std::string stage_ = "checking";
  std::string unit_ = "files";
  double total_ = 0;
  double done_ = 0;
  double done_before_ = 0;
  Stopwatch since_begin_;
  Stopwatch since_shown_;
  Stopwatch since_recorded_;
};

/// "45 s", "12 min", "3.5 h".
std::string duration_text(double seconds);
/// "12 MB", "3.5 GB".
std::string size_text(double bytes);

}  // namespace chromatex
