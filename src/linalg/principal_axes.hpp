#pragma once

#include "core/matrix.hpp"

namespace chromatex {

/// Up to `count` principal axes of centred rows, one to a row of the result. Each axis is divided
/// by the square root of its singular value, which half whitens the coordinates.
Matrix<double> principal_axes(const Matrix<float>& rows, size_t count);

}  // namespace chromatex
