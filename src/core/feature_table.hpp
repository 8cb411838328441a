#pragma once

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "core/matrix.hpp"

namespace chromatex {

/// Rows of named features, read in parts so that a rank holds only what it works on.
class FeatureTable {
 public:
  virtual ~FeatureTable() = default;
  virtual const std::vector<std::string>& names() const = 0;
  /// The given rows and columns, in the given orders. Threads may call this together.
  virtual Matrix<float> read(std::span<const int> rows, std::span<const int> columns) const = 0;
};

class MemoryTable final : public FeatureTable {
 public:
  MemoryTable(Matrix<float> values, std::vector<std::string> names)
      : values_(std::move(values)), names_(std::move(names)) {}

  const std::vector<std::string>& names() const override { return names_; }

  Matrix<float> read(std::span<const int> rows, std::span<const int> columns) const override {
    Matrix<float> part(rows.size(), columns.size());
    for (size_t r = 0; r < rows.size(); ++r) {
      for (size_t c = 0; c < columns.size(); ++c) part(r, c) = values_(rows[r], columns[c]);
    }
    return part;
  }

 private:
  Matrix<float> values_;
  std::vector<std::string> names_;
};

}  // namespace chromatex
