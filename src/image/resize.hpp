#pragma once

#include "image/image.hpp"

namespace chromatex {

/// Area interpolation: each new pixel is the exact mean of the part of the image that it covers,
/// rounded half up. The mask is left out.
Image resize(const ImageView& image, int width, int height);

}  // namespace chromatex
