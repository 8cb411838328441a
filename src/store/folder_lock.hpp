#pragma once

#include <optional>

#include "core/files.hpp"

namespace chromatex {

/// Keeps other jobs out of an output folder while it lives. The system drops it when the process
/// dies, so none is ever stale. On a file system without locks, held() is false.
class FolderLock {
 public:
  /// With `shard`, jobs for other shards of a sweep may hold the folder too.
  explicit FolderLock(const fs::path& folder, std::optional<int> shard = std::nullopt);

  bool held() const { return held_; }

  /// Whether any job holds the folder. Takes nothing, and writes nothing.
  static bool in_use(const fs::path& folder);

 private:
  File file_;
  bool held_ = true;
};

}  // namespace chromatex
