#pragma once

#include "core/matrix.hpp"

namespace chromatex::gradients {

/// Is added to every eigenvalue before the root, which bounds the root's slope near 0.
constexpr double ridge = 1e-6;

/// The square root of moments + ridge * I, for a positive semidefinite matrix of at most 64 rows
/// that is given by its lower triangle. It is accurate to about 1e-5 of its largest eigenvalue.
Matrix<float> square_root(const Matrix<double>& moments);

}  // namespace chromatex::gradients
