#pragma once

#include "linalg/gram.hpp"

namespace chromatex {

/// Up to `count` principal axes of centred rows, one to a row of the result. Each axis is divided
/// by the square root of its singular value, which half whitens the coordinates. Collective.
Matrix<double> principal_axes(const Context& context, const StreamedMatrix& rows, size_t count);

}  // namespace chromatex
