#pragma once

#include <cstddef>
#include <cstdint>

namespace chromatex {

/// Inflated PNG rows, each a filter's number and then its pixels of 1 to 4 bytes.
struct PngRows {
  /// Bytes that must follow the last row.
  static constexpr size_t slack = 4;

  uint8_t* bytes;
  size_t pixel_bytes;
  size_t width;
  size_t height;

  size_t size() const { return height * (1 + width * pixel_bytes); }
  uint8_t* pixels(size_t y) const { return bytes + y * (1 + width * pixel_bytes) + 1; }
};

/// How many rows unfilter_png_band() takes. It is 0 where there are no vectors.
size_t png_band_height();

/// Undoes the filters of the band from row `top`, in place. The rows above it must be done.
void unfilter_png_band(const PngRows& rows, size_t top);

}  // namespace chromatex
