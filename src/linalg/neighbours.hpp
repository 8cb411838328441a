#pragma once

#include <bit>
#include <cstdint>

#include "core/matrix.hpp"

namespace chromatex {

struct Neighbour {
  float distance = 0;
  int row = 0;
  bool operator==(const Neighbour&) const = default;
  /// Nearer first; ties go to the lower row.
  bool operator<(const Neighbour& other) const { return key() < other.key(); }
  /// Distances are not negative, so they order as their bits do.
  uint64_t key() const { return uint64_t{std::bit_cast<uint32_t>(distance)} << 32 | uint32_t(row); }
};

/// The squared distance from each query (a row) to each row of `index` (a column).
Matrix<float> squared_distances(const Matrix<float>& queries, const Matrix<float>& index);

/// Each query's `count` nearest rows (at most index.rows()), nearest first, with their squared
/// distances. Exact: the same as sorting squared_distances().
Matrix<Neighbour> nearest_squared(const Matrix<float>& queries, const Matrix<float>& index,
                                  size_t count);

}  // namespace chromatex
