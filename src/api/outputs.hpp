#pragma once

#include "core/files.hpp"
#include "parallel/progress.hpp"
#include "report/report.hpp"

namespace chromatex {

/// The result files that one kind of command keeps in a folder. A sweep and a single run replace
/// each other's report, but remove none of each other's files.
class Outputs {
 public:
  /// `kind` is "run", "sweep" or "evaluation".
  Outputs(const fs::path& folder, const std::string& kind)
      : folder_(folder), kind_(kind), list_(folder / (".outputs-of-" + kind)) {}

  /// Writes the files, result.json last, and removes those that only an earlier run had. A file of
  /// the user's that is in the way is renamed.
  void publish(const Files& files, Progress& progress) const;
  bool exist() const { return fs::exists(list_); }
  /// Changes when any published file does.
  std::string stamp() const;

 private:
  std::vector<std::string> published() const;

  fs::path folder_;
  std::string kind_;
  fs::path list_;
};

/// Renames a file of the user's, if there is one, to NAME.kept.
void keep_aside(const fs::path& path, Progress& progress);

void refuse_data_among_outputs(const fs::path& data, const fs::path& folder);

}  // namespace chromatex
