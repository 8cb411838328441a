#pragma once

#include <algorithm>

#include "learning/product.hpp"
#include "parallel/stop.hpp"

namespace chromatex {

inline bool is_wide(const Matrix<float>& x) { return x.rows() < x.columns(); }

/// The lower triangle of X X^T for a wide matrix, else of X^T X. The wide form is later subtracted
/// from something of its own size, and a narrow one is cheap, so those get double precision.
inline Matrix<double> smaller_gram(const Matrix<float>& x) {
  const Operand side = is_wide(x) ? Operand(x) : Operand(x).transposed();
  const ProductOptions options{.lower = true, .single = !is_wide(x) && side.rows > 256};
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
