#pragma once

#include "core/matrix.hpp"

namespace chromatex {

/// Solves X (gram + ridge I) = right for X, where `gram` is positive semi-definite and given by its
/// lower triangle, and ridge > 0. Each row of `right` is one system. `gram` is used up.
Matrix<double> solve_ridged(Matrix<double>& gram, double ridge, Matrix<double> right);

/// A matrix C with C gram C^T = I, and as many rows as the positive semi-definite `gram` has rank.
Matrix<double> orthonormal_mixtures(const Matrix<double>& gram);

}  // namespace chromatex
