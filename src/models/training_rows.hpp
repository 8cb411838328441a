#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <vector>

#include "core/matrix.hpp"
#include "features/column.hpp"

namespace chromatex {

/// The rows that a model learns from. Their values are read in blocks, when they are needed.
struct TrainingRows {
  std::vector<Column> columns;
  /// The positions in `columns` of the chosen features. A feature may need further columns.
  Indices features;
  /// One class for each row, numbered from 0 without gaps. All 0 where there are no labels.
  Indices labels;
  Indices groups;
  /// The last so many rows are altered copies of earlier ones.
  size_t copies = 0;
  /// The values of the rows at these positions.
  std::function<Matrix<float>(std::span<const int> positions)> read;

  size_t size() const { return labels.size(); }
  size_t classes() const { return std::ranges::max(labels) + 1; }
  /// Those of the ascending `positions` that are not copies.
  Indices originals_among(const Indices& positions) const {
    return {positions.begin(), std::ranges::lower_bound(positions, int(size() - copies))};
  }
  Matrix<float> read_all() const { return read(first_indices(size())); }
};

/// How many rows of this width make a block that is efficient, and small beside any memory budget.
constexpr size_t rows_in_block(size_t columns) {
  return std::clamp<size_t>(8'000'000 / (columns + 1), 64, 8192);
}

}  // namespace chromatex
