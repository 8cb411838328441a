#pragma once

#include <algorithm>

#include "core/random.hpp"
#include "image/image.hpp"

namespace chromatex {

/// Stripes of 24 rows, each with its own colour and with noise from none to full, so that one image
/// holds strips with few levels and with many.
inline Image patchwork(int width, int height, uint64_t seed) {
  Image image(width, height);
  RandomStream random(seed, "patchwork");
  for (int top = 0; top < height; top += 24) {
    const size_t noise = size_t{1} << (2 * random.below(5));
    const std::array base{random.below(256), random.below(256), random.below(256)};
    const size_t end = size_t{3} * width * std::min(height, top + 24);
    for (size_t at = size_t{3} * width * top; at < end; ++at) {
      image.rgb[at] = static_cast<uint8_t>(base[at % 3] + random.below(noise));
    }
  }
  return image;
}

}  // namespace chromatex
