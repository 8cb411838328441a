#include "image/pixel_array.hpp"

#include <bit>
#include <cstring>

#include "image/formats/raster.hpp"

namespace chromatex {

std::string as_pnm(const PixelArray& array) {
  const auto [height, width, channels] = array.shape;
  const auto [down, across, between] = array.strides;
  Raster raster;
  raster.width = width;
  raster.height = height;
  check_pixel_limit(raster);
  std::string file = std::format("P{} {} {} {}\n", channels == 3 ? 6 : 5, width, height,
                                 array.sixteen_bit ? 65535 : 255);
  const size_t header = file.size(), row_bytes = width * channels * (array.sixteen_bit ? 2 : 1);
  file.resize(header + height * row_bytes);
  for (int64_t y = 0; y < height; ++y) {
    const uint8_t* row = array.data + y * down;
    char* next = &file[header + y * row_bytes];
    if (!array.sixteen_bit && across == channels && between == 1) {
      std::memcpy(next, row, row_bytes);
      continue;
    }
    // PNM has the high byte first.
    constexpr int high = std::endian::native == std::endian::little;
    for (int64_t x = 0; x < width; ++x) {
      for (int64_t channel = 0; channel < channels; ++channel) {
        const uint8_t* value = row + x * across + channel * between;
        if (array.sixteen_bit) *next++ = char(value[high]);
        *next++ = char(value[array.sixteen_bit ? 1 - high : 0]);
      }
    }
  }
  return file;
}

}  // namespace chromatex
