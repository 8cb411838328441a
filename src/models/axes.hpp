#pragma once

#include <span>
#include <vector>

#include "core/matrix.hpp"
#include "linalg/principal_axes.hpp"

// Linear maps learned from standardised training rows. Each row of a result is one axis.
namespace chromatex {

/// Shrinkage linear discriminants, once for each shrinkage s: the axes span S^-1 (class means) and
/// have unit length under S = W + s I, where W is the within-class covariance after each column is
/// divided by sqrt(its within-class variance + 0.02). `rows` is used up.
std::vector<Matrix<double>> discriminant_axes(Matrix<float>& rows, std::span<const int> labels,
                                              std::span<const double> shrinkages);

}  // namespace chromatex
