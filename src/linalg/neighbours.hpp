#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <ranges>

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

/// Fills `nearest` with the least of one query's `distances` and their positions, nearest first.
inline void keep_nearest(std::span<const float> distances, std::span<Neighbour> nearest) {
  const auto neighbour = [&](int row) { return Neighbour{distances[row], row}; };
  const auto all = std::views::iota(0, int(distances.size())) | std::views::transform(neighbour);
  std::ranges::partial_sort_copy(all, nearest, std::less());
}

}  // namespace chromatex
