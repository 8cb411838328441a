#pragma once

#include <cstddef>

#include "core/matrix.hpp"

namespace chromatex {

/// A block of a float or double matrix, possibly transposed, to be read by add_product().
class Operand {
 public:
  template <class T>
  Operand(const Matrix<T>& matrix)  // NOLINT(google-explicit-constructor)
      : data(reinterpret_cast<const char*>(matrix.data())),
        width(sizeof(T)),
        rows(matrix.rows()),
        columns(matrix.columns()),
        row_step(matrix.columns()) {}

  Operand part(size_t row, size_t column, size_t row_count, size_t column_count) const {
    Operand block = *this;
    block.data += (row * row_step + column * column_step) * width;
    block.rows = row_count;
    block.columns = column_count;
    return block;
  }

  Operand transposed() const {
    Operand turned = *this;
    std::swap(turned.rows, turned.columns);
    std::swap(turned.row_step, turned.column_step);
    return turned;
  }

  const char* data;
  size_t width;  // bytes in an element
  size_t rows;
  size_t columns;
  size_t row_step;
  size_t column_step = 1;
};

struct ProductOptions {
  double factor = 1;
  bool lower = false;   // entries above the diagonal may be left out
  bool single = false;  // sums each run of terms in float: twice as fast, to about 1e-7
  bool whole = false;   // rounds each run's sum, times the factor, to a whole number
};

/// A product sums its terms in runs, which start anew at every multiple of this.
constexpr size_t product_run = 512;

/// For values below 2^51. Unlike std::round(), it vectorises in every instruction set.
constexpr double nearest_whole(double value) { return value + 0x1.8p52 - 0x1.8p52; }

/// target(i, j) += factor * (row i of a) . (row j of b), on this rank's threads. `target` has
/// `stride` doubles a row. Each sum runs in one fixed order, so an entry depends on its two rows
/// alone: not on threads, cache sizes, vector width or the other rows. A BLAS promises none of
/// these, and results and predictions rely on all.
void add_product(const Operand& a, const Operand& b, double* target, size_t stride,
                 const ProductOptions& options = {});

/// a times the transpose of b.
inline Matrix<double> product(const Operand& a, const Operand& b,
                              const ProductOptions& options = {}) {
  Matrix<double> result(a.rows, b.rows);
  add_product(a, b, result.data(), b.rows, options);
  return result;
}

}  // namespace chromatex
