#pragma once

#include <optional>
#include <vector>

#include "image/formats/tiff_handle.hpp"

namespace chromatex {

/// The roles of a TIFF's pages, by page number. Thumbnails and labels have none.
struct TiffPages {
  std::vector<int> images;  // the pages of about the full size
  std::optional<int> mask;  // the page that says which pixels hold data
  size_t planes = 1;        // also counts the planes of a stack that has one directory
};

/// Reads every directory, and leaves the handle on the first full-size page.
TiffPages find_pages(const TiffHandle& tiff);

}  // namespace chromatex
