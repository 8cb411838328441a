#pragma once

#include <array>
#include <map>
#include <memory>
#include <string>

#include "image/source.hpp"

namespace chromatex {

/// Borrowed pixels with any strides, such as those of a NumPy array.
struct PixelArray {
  const uint8_t* data = nullptr;
  std::array<int64_t, 3> shape{};    // the rows, the columns, and 1 or 3 channels
  std::array<int64_t, 3> strides{};  // in bytes
  bool sixteen_bit = false;
};

/// Arrays that stand in for files, by the names that samples give as their paths and masks.
using PixelArrays = std::map<std::string, PixelArray>;

/// The bytes of a PNM file. Read as that, an array obeys all the rules for images and masks.
std::string as_pnm(const PixelArray& array);

std::unique_ptr<ImageSource> open_array(const PixelArray& array);

}  // namespace chromatex
