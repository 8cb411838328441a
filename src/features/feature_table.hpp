#pragma once

#include <span>
#include <utility>
#include <vector>

#include "core/matrix.hpp"
#include "features/column.hpp"

namespace chromatex {

/// Rows of named features, read in parts so that a rank holds only what it works on.
class FeatureTable {
 public:
  virtual ~FeatureTable() = default;
  virtual const std::vector<Column>& columns() const = 0;
  /// The given rows and columns, in the given orders. Threads may call this together.
  virtual Matrix<float> read(std::span<const int> rows, std::span<const int> columns) const = 0;
};

class MemoryTable final : public FeatureTable {
 public:
  MemoryTable(Matrix<float> values, std::vector<Column> columns)
      : values_(std::move(values)), columns_(std::move(columns)) {}

  const std::vector<Column>& columns() const override { return columns_; }

  Matrix<float> read(std::span<const int> rows, std::span<const int> columns) const override {
    Matrix<float> part(rows.size(), columns.size());
    for (size_t r = 0; r < rows.size(); ++r) {
      for (size_t c = 0; c < columns.size(); ++c) part(r, c) = values_(rows[r], columns[c]);
    }
    return part;
  }

 private:
  Matrix<float> values_;
  std::vector<Column> columns_;
};

}  // namespace chromatex
