#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/files.hpp"

namespace chromatex {

struct FolderStatus {
  struct Store {
    size_t rows = 0;
    size_t rows_left = 0;
    size_t columns = 0;
  };
  struct Job {
    std::string name;  // "job", or "shard N"
    std::string state;
    bool killed = false;
  };

  bool running = false;
  std::optional<Store> store;
  std::vector<Job> jobs;
};

/// Reads an output folder, also while a job holds it.
FolderStatus folder_status(const fs::path& folder);

}  // namespace chromatex
