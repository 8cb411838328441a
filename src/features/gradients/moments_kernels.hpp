#pragma once

#include <array>
#include <cstddef>

#include "core/matrix.hpp"
#include "features/gradients/descriptor.hpp"
#include "image/image.hpp"

namespace chromatex::gradients {

/// Level 0 has cells of 2 pixels, and each further level doubles them.
constexpr int most_levels = 5;
constexpr int smallest_side = 12;

/// The sums of products of one level's integer coordinates, in the lower triangles. They are whole
/// numbers under 2^53, so no order of addition changes them.
struct MomentSums {
  size_t descriptors = 0;
  Matrix<double> even;
  Matrix<double> odd;
};

/// The sums of levels first .. end - 1; the others stay empty. Level k > 0 needs an image of at
/// least smallest_side << (k - 1) pixels on a side. Memory grows only with the image's width.
std::array<MomentSums, most_levels> moment_sums(const ImageView& image, int first, int end);

}  // namespace chromatex::gradients
