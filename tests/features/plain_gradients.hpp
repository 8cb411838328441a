#pragma once

#include <vector>

#include "image/image.hpp"

namespace chromatex {

/// The gradient features by their definition: in doubles, a pixel at a time, with eigenvectors for
/// the roots. Empty if the mask leaves no descriptor.
std::vector<double> plain_gradients(const ImageView& image);

}  // namespace chromatex
