#pragma once

#include "image/image.hpp"

namespace chromatex {

/// Area interpolation: each new pixel is the exact mean of the part of the image that it covers,
/// rounded half up. The mask is left out.
Image resize(const ImageView& image, int width, int height);

/// The mask of a smaller copy; empty if the image has none. A pixel stays inside only if all that
/// it averages were, so that no outside pixel leaves a trace.
std::vector<uint8_t> shrink_mask(const ImageView& image, int width, int height);

}  // namespace chromatex
