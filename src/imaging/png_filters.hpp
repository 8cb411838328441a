#pragma once

#include <cstddef>
#include <cstdint>

namespace chromatex {

/// Bytes that unfilter_png_row() may touch past the end of each of its rows.
constexpr size_t png_row_slack = 3;

/// Undoes one of PNG's five filters on `size` bytes, for pixels of 1 to 4 bytes.
void unfilter_png_row(int filter, size_t pixel_bytes, size_t size, const uint8_t* filtered,
                      const uint8_t* above, uint8_t* row);

}  // namespace chromatex
