#pragma once

#include "dataset/sample_list.hpp"

namespace chromatex {

/// Whether the extension is an image's. Formats that cannot be decoded count too, so that they are
/// reported as bad images rather than lost.
bool is_image_name(const fs::path& name);

/// A subfolder that holds a file of this name is skipped.
inline constexpr const char* not_data_mark = ".not-data";

/// The sorted paths of the images below `root`, relative to it. Links are followed, and each folder
/// is read once. `list` gets the problems, and notes on what is ignored.
std::vector<std::string> find_images(const fs::path& root, SampleList& list);

}  // namespace chromatex
