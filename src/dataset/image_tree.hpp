#pragma once

#include <string>
#include <vector>

#include "core/files.hpp"

namespace chromatex {

/// By its extension. Formats that cannot be decoded count too, so that they are reported as bad
/// images rather than lost.
bool is_image_name(const fs::path& name);

/// A subfolder that holds a file of this name is clutter.
inline constexpr const char* not_data_mark = ".not-data";

/// What lies below a folder, clutter aside. Paths are relative to it, and sorted.
struct ImageTree {
  std::vector<std::string> images;
  std::vector<std::string> other_files;
  std::vector<std::string> top_folders;
  std::vector<std::string> skipped_links;  // broken ones, loops, and second ways into a folder
  std::vector<std::string> problems;
};

/// Follows links, and reads each folder once.
ImageTree find_images(const fs::path& root);

}  // namespace chromatex
