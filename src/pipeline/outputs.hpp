#pragma once

#include "core/files.hpp"
#include "report/report.hpp"

namespace chromatex {

/// The result files that one kind of command keeps in a folder. A sweep and a single run replace
/// each other's report, but remove none of each other's files.
class Outputs {
 public:
  Outputs(const fs::path& folder, const std::string& kind)
      : folder_(folder), list_(folder / (".outputs-of-" + kind)) {}

  /// Writes the files, result.json last, and removes those that only an earlier run had.
  void publish(const Files& files) const;
  /// Changes when any published file does.
  std::string stamp() const;
  void print_summary() const;

 private:
  std::vector<std::string> published() const;

  fs::path folder_;
  fs::path list_;
};

}  // namespace chromatex
