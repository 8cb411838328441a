#pragma once

#include <algorithm>

#include "linalg/product.hpp"
#include "parallel/stop.hpp"

namespace chromatex {

inline bool is_wide(const Matrix<float>& x) { return x.rows() < x.columns(); }

/// Whether a Gram matrix is costly enough for single precision to matter.
inline bool has_large_gram(const Matrix<float>& x) { return std::min(x.rows(), x.columns()) > 256; }

/// The lower triangle of X X^T for a wide matrix, else of X^T X.
inline Matrix<double> smaller_gram(const Matrix<float>& x, bool single) {
  const Operand side = is_wide(x) ? Operand(x) : Operand(x).transposed();
  const ProductOptions options{.lower = true, .single = single};
  Matrix<double> gram(side.rows, side.rows);
  constexpr size_t run = 2048;
  for (size_t first = 0; first < side.columns; first += run) {
    throw_if_stopped();
    const Operand part = side.part(0, first, side.rows, std::min(run, side.columns - first));
    add_product(part, part, gram.data(), side.rows, options);
  }
  return gram;
}

}  // namespace chromatex
