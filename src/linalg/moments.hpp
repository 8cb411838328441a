#pragma once

#include <span>

#include "linalg/product.hpp"
#include "parallel/communicator.hpp"

namespace chromatex {

/// Replaces whole numbers by their sums over all ranks. Sums below 2^53 are exact, so they are the
/// same however the terms were divided. With `lower`, only a square's lower triangle is summed.
void sum_whole_numbers(const Communicator& comm, Matrix<double>& values, bool lower = false);

/// Adds each row of `rows` to the row of `sums` that its label names.
template <class T>
void add_by_class(const Matrix<T>& rows, std::span<const int> labels, Matrix<double>& sums) {
  for (size_t row = 0; row < rows.rows(); ++row) {
    const T* values = rows.row(row).data();
    double* target = sums.row(labels[row]).data();
    for (size_t c = 0; c < rows.columns(); ++c) target[c] += values[c];
  }
}

/// Adds the outer product of each row with itself to the lower triangle of `sums`.
inline void add_outer_products(const Operand& rows, Matrix<double>& sums, bool single = false) {
  add_product(rows.transposed(), rows.transposed(), sums.data(), sums.columns(),
              {.lower = true, .single = single});
}

}  // namespace chromatex
