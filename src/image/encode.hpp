#pragma once

#include <string>

#include "image/image.hpp"

namespace chromatex {

/// The bytes of an image file. The mask is left out.
std::string encode_png(const ImageView& image);
std::string encode_jpeg(const ImageView& image, int quality);

}  // namespace chromatex
