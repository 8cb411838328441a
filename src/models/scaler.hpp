#pragma once

#include <vector>

#include "core/matrix.hpp"

namespace chromatex {

/// (f(x) - offset) * scale for each column, where f is the signed square root or nothing.
/// A column that was constant in training has scale 0.
struct Scaler {
  bool root = false;
  std::vector<float> offset;
  std::vector<float> scale;

  /// Training rows come out in 0..1.
  static Scaler fit_range(const Matrix<float>& train);
  /// The roots of training rows come out with mean 0 and deviation 1.
  static Scaler fit_root(const Matrix<float>& train);

  void apply(Matrix<float>& rows) const;
};

/// Columns that a thread takes at a time when it sums down the rows.
constexpr size_t column_run = 512;

}  // namespace chromatex
