#pragma once

#include <algorithm>
#include <cmath>
#include <span>

#include "core/matrix.hpp"

// Small operations on the rows of matrices.
namespace chromatex {

/// A copy of the rows begin .. end - 1.
template <class T>
Matrix<T> row_range(const Matrix<T>& matrix, size_t begin, size_t end) {
  Matrix<T> part(end - begin, matrix.columns());
  std::copy_n(matrix.row(begin).data(), part.values().size(), part.data());
  return part;
}

/// The values, row after row, as a matrix of so many rows.
template <class T, class Values>
Matrix<T> as_matrix(const Values& values, size_t rows) {
  Matrix<T> matrix(rows, rows == 0 ? 0 : values.size() / rows);
  std::copy_n(values.begin(), matrix.values().size(), matrix.data());
  return matrix;
}

/// The Euclidean length.
template <class T>
double length_of(std::span<T> values) {
  // With four sums, the additions overlap.
  double sums[4] = {};
  for (size_t k = 0; k < values.size(); ++k) sums[k % 4] += double{values[k]} * values[k];
  return std::sqrt((sums[0] + sums[1]) + (sums[2] + sums[3]));
}

/// Copies `values` to `target`, scaled to the given length, or as they are if that is 0.
template <class T>
void copy_at_length(std::span<T> values, double length, float* target) {
  const double present = length > 0 ? length_of(values) : 0;
  const double scale = present > 0 ? length / present : 1;
  for (double value : values) *target++ = static_cast<float>(value * scale);
}

}  // namespace chromatex
