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
  bool pyramid = false;     // it also holds smaller, tiled copies
};

/// Reads every directory, and leaves the handle on the first full-size page.
TiffPages find_pages(const TiffHandle& tiff);

/// The number after `key` in a page's description, or `otherwise`.
double described_number(std::string_view description, std::string_view key, double otherwise = 1);

}  // namespace chromatex
