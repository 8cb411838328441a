#pragma once

#include <optional>

#include "core/fingerprint.hpp"
#include "parallel/context.hpp"
#include "store/folder_lock.hpp"

namespace chromatex {

/// A job's hold on its output folder. It keeps other jobs out, stops this job if the folder is
/// deleted, and tells `status` how the job is going.
class OutputFolder {
 public:
  /// All ranks call this. With `shard`, the other shards of a sweep may hold the folder too.
  OutputFolder(const Context& context, const fs::path& path, std::optional<int> shard);
  ~OutputFolder() { context_.progress.keep_in({}); }

  /// For a job that was stopped. Fails if neither this run nor the last one could save anything
  /// before the time ran out, because further runs would not either. All ranks call it.
  void fail_if_stalled(double time_limit) const;

 private:
  Fingerprint saved_work() const;

  const Context& context_;
  fs::path path_;
  fs::path stall_note_;  // It holds the time limit of a run that saved nothing.
  std::optional<FolderLock> lock_;
  std::optional<FolderGuard> guard_;
  Fingerprint saved_at_start_;
  double stalled_limit_ = -1;
};

/// Runs a job, and tells `status` whether it finished, was stopped or failed.
void record_outcome(Progress& progress, const std::function<void()>& job);

/// The folder of status files, which has one for each job or shard.
inline fs::path status_folder(const fs::path& folder) { return folder / ".status"; }

}  // namespace chromatex
