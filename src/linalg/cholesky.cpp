#include "linalg/cholesky.hpp"

#include <algorithm>
#include <cmath>

#include "linalg/product.hpp"
#include "parallel/stop.hpp"

namespace chromatex {
namespace {

/// The inverse of the lower triangle of a square block.
Matrix<double> invert_lower(const Matrix<double>& matrix, size_t first, size_t size) {
  Matrix<double> inverse(size, size);
  for (size_t i = 0; i < size; ++i) {
    inverse(i, i) = 1;
    for (size_t k = 0; k < i; ++k) {
      const double factor = matrix(first + i, first + k);
      for (size_t j = 0; j <= k; ++j) inverse(i, j) -= factor * inverse(k, j);
    }
    for (size_t j = 0; j <= i; ++j) inverse(i, j) /= matrix(first + i, first + i);
  }
  return inverse;
}

/// L L^T in place, by halves, so that nearly all of the work is large matrix products.
class Cholesky {
 public:
  Cholesky(Matrix<double>& matrix, double least_pivot) : l_(matrix), least_pivot_(least_pivot) {
    factor(0, l_.rows());
  }

  /// Multiplies columns begin .. end - 1 of the rows from `top` on by the inverse of that diagonal
  /// block of L, or of its transpose.
  void divide(Matrix<double>& rows, size_t top, size_t count, size_t begin, size_t end,
              bool transposed) const {
    const auto columns = [&](size_t from, size_t to) {
      return Operand(rows).part(top, from, count, to - from);
    };
    if (end - begin <= leaf) {
      const Operand inverse = inverses_[begin / leaf];
      const Matrix<double> solved =
          product(columns(begin, end), transposed ? inverse : inverse.transposed());
      for (size_t i = 0; i < count; ++i) {
        std::copy_n(&solved(i, 0), end - begin, &rows(top + i, begin));
      }
      return;
    }
    const size_t middle = split(begin, end);
    const Operand corner = Operand(l_).part(middle, begin, end - middle, middle - begin);
    if (transposed) {
      divide(rows, top, count, begin, middle, true);
      add_product(columns(begin, middle), corner, &rows(top, middle), rows.columns(), {-1});
      divide(rows, top, count, middle, end, true);
    } else {
      divide(rows, top, count, middle, end, false);
      add_product(columns(middle, end), corner.transposed(), &rows(top, begin), rows.columns(),
                  {-1});
      divide(rows, top, count, begin, middle, false);
    }
  }

 private:
  static constexpr size_t leaf = 64;

  static size_t split(size_t begin, size_t end) {
    return begin + (end - begin + 2 * leaf - 1) / (2 * leaf) * leaf;
  }

  void factor(size_t begin, size_t end) {
    if (end - begin <= leaf) return factor_leaf(begin, end);
    throw_if_stopped();
    const size_t middle = split(begin, end);
    factor(begin, middle);
    divide(l_, middle, end - middle, begin, middle, true);
    const Operand corner = Operand(l_).part(middle, begin, end - middle, middle - begin);
    add_product(corner, corner, &l_(middle, middle), l_.columns(), {.factor = -1, .lower = true});
    factor(middle, end);
  }

  void factor_leaf(size_t begin, size_t end) {
    double column[leaf];
    for (size_t k = begin; k < end; ++k) {
      // No true pivot is below the ridge, so this only undoes rounding.
      l_(k, k) = std::sqrt(std::max(l_(k, k), least_pivot_));
      for (size_t i = k + 1; i < end; ++i) column[i - begin] = l_(i, k) /= l_(k, k);
      for (size_t i = k + 1; i < end; ++i) {
        for (size_t j = k + 1; j <= i; ++j) l_(i, j) -= column[i - begin] * column[j - begin];
      }
    }
    inverses_.push_back(invert_lower(l_, begin, end - begin));
  }

  Matrix<double>& l_;
  double least_pivot_;
  std::vector<Matrix<double>> inverses_;  // of the diagonal leaves
};

}  // namespace

Matrix<double> solve_ridged(Matrix<double>& gram, double ridge, Matrix<double> right) {
  for (size_t i = 0; i < gram.rows(); ++i) gram(i, i) += ridge;
  const Cholesky cholesky(gram, ridge);
  cholesky.divide(right, 0, right.rows(), 0, gram.rows(), true);
  cholesky.divide(right, 0, right.rows(), 0, gram.rows(), false);
  return right;
}

// Cholesky with the largest pivot first, which stops at the rank.
Matrix<double> orthonormal_mixtures(const Matrix<double>& gram) {
  const size_t size = gram.rows();
  if (size == 0) return {};
  std::vector<double> left(size);
  for (size_t i = 0; i < size; ++i) left[i] = gram(i, i);
  const double negligible = std::max(0.0, 1e-9 * *std::max_element(left.begin(), left.end()));
  std::vector<std::vector<double>> factors;
  Indices pivots;
  while (pivots.size() < size) {
    const auto pivot = static_cast<int>(std::max_element(left.begin(), left.end()) - left.begin());
    if (!(left[pivot] > negligible)) break;
    std::vector<double> column(gram.row(pivot).begin(), gram.row(pivot).end());
    for (const std::vector<double>& earlier : factors) {
      const double weight = earlier[pivot];
      for (size_t i = 0; i < size; ++i) column[i] -= weight * earlier[i];
    }
    const double scale = 1 / std::sqrt(left[pivot]);
    for (size_t i = 0; i < size; ++i) {
      column[i] *= scale;
      left[i] -= column[i] * column[i];
    }
    left[pivot] = 0;
    factors.push_back(std::move(column));
    pivots.push_back(pivot);
  }
  const size_t rank = pivots.size();
  Matrix<double> lower(rank, rank);
  for (size_t i = 0; i < rank; ++i) {
    for (size_t j = 0; j <= i; ++j) lower(i, j) = factors[j][pivots[i]];
  }
  const Matrix<double> inverse = invert_lower(lower, 0, rank);
  Matrix<double> mixtures(rank, size);
  for (size_t i = 0; i < rank; ++i) {
    for (size_t j = 0; j <= i; ++j) mixtures(i, pivots[j]) = inverse(i, j);
  }
  return mixtures;
}

}  // namespace chromatex
