#pragma once

#include "imaging/image.hpp"

namespace chromatex {

/// Area interpolation. The mask is left out.
Image resize(const ImageView& image, int width, int height);

}  // namespace chromatex
