#pragma once

#include <cstddef>
#include <cstdint>

namespace chromatex {

/// Undoes one of PNG's five filters in place, on a row of pixels of 1 to 4 bytes.
void unfilter_png_row(int filter, int pixel_bytes, uint8_t* row, const uint8_t* above, size_t size);

}  // namespace chromatex
