#pragma once

#include <optional>

#include "core/files.hpp"

namespace chromatex {

/// Keeps other jobs out of an output folder while it lives. The system drops the lock when the
/// process dies, so a lock is never stale. On a file system without locks, held() is false.
class FolderLock {
 public:
  /// With `shard`, jobs for other shards of a sweep may hold the folder too.
  explicit FolderLock(const fs::path& folder, std::optional<int> shard = std::nullopt);

  bool held() const { return held_; }
  static fs::path file_in(const fs::path& folder) { return folder / ".lock"; }

  /// Whether any job holds the folder. It takes no lock, and writes nothing.
  static bool in_use(const fs::path& folder);

 private:
  File file_;
  bool held_ = true;
};

}  // namespace chromatex
