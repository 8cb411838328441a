#pragma once

#include <vector>

#include "image/image.hpp"

namespace chromatex {

/// A byte for each pixel of a slide's thumbnail: 255 for tissue, and 0 for glass, pen marks, black
/// borders and what lies outside the mask. Tissue is more saturated than Otsu's threshold.
std::vector<uint8_t> find_tissue(const Image& thumbnail);

}  // namespace chromatex
