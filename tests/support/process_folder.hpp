#pragma once

#include <unistd.h>

#include <format>
#include <fstream>
#include <string_view>

#include "core/files.hpp"

// Scratch files for fuzzers and benchmarks, which do without GoogleTest.
namespace chromatex {

/// A folder of this process, removed when it ends.
inline const fs::path& process_folder() {
  static const struct Folder {
    fs::path path = fs::temp_directory_path() / std::format("chromatex-scratch-{}", getpid());
    ~Folder() {
      std::error_code ignored;
      fs::remove_all(path, ignored);
    }
  } folder;
  return folder.path;
}

/// Makes the file in that folder.
inline fs::path process_file(const fs::path& name, std::string_view bytes) {
  fs::path path = process_folder() / name;
  make_folder(path.parent_path());
  fs::remove(path);  // truncating it would wait for the disk
  std::ofstream(path, std::ios::binary) << bytes;
  return path;
}

}  // namespace chromatex
