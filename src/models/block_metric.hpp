#pragma once

#include <array>
#include <span>
#include <vector>

#include "core/matrix.hpp"
#include "core/record.hpp"
#include "models/block_terms.hpp"

namespace chromatex {

/// The `blocks` metric: a sum of one distance for each kind of feature, each divided by its mean
/// over the training pairs.
class BlockMetric {
 public:
  /// `columns` describe `train`, and `chosen` holds the FeatureUnit::column of each chosen unit.
  static BlockMetric fit(const Matrix<float>& train, std::span<const Column> columns,
                         std::span<const int> chosen);

  /// Refuses a record that is not a whole metric for rows of `columns` columns.
  static BlockMetric load(const Record& record, size_t columns);
  Record save() const;

  size_t dimensions() const;
  /// Rows with the columns of `train`, as points of dimensions() coordinates.
  Matrix<float> embed(const Matrix<float>& rows) const;

  /// Distances from each query point (a row) to each index point (a column). A value depends on its
  /// two points alone.
  Matrix<float> distances(const Matrix<float>& queries, const Matrix<float>& index) const;

 private:
  std::vector<FeatureUnit> units_;
  std::vector<UnitScaling> scalings_;
  std::array<float, block_count> weights_{};
};

}  // namespace chromatex
