#pragma once

#include "core/matrix.hpp"
#include "core/random.hpp"

namespace chromatex {

template <class T>
Matrix<T> normal_matrix(size_t rows, size_t columns, uint64_t seed) {
  RandomStream random(seed, "matrix");
  Matrix<T> matrix(rows, columns);
  for (T& value : matrix.values()) value = static_cast<T>(random.normal());
  return matrix;
}

}  // namespace chromatex
