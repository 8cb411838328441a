#pragma once

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <span>
#include <tuple>
#include <vector>

#include "core/aligned.hpp"

namespace chromatex {

/// A dense row-major matrix, zero when new.
template <class T>
class Matrix {
 public:
  Matrix() = default;
  Matrix(size_t rows, size_t columns) : rows_(rows), columns_(columns) {
    resize_large(values_, rows * columns);
  }

  size_t rows() const { return rows_; }
  size_t columns() const { return columns_; }
  T& operator()(size_t row, size_t column) { return values_[row * columns_ + column]; }
  const T& operator()(size_t row, size_t column) const { return values_[row * columns_ + column]; }
  std::span<T> row(size_t row) { return {data() + row * columns_, columns_}; }
  std::span<const T> row(size_t row) const { return {data() + row * columns_, columns_}; }
  std::span<T> values() { return values_; }
  std::span<const T> values() const { return values_; }
  T* data() { return values_.data(); }
  const T* data() const { return values_.data(); }
  bool operator==(const Matrix&) const = default;
  static auto fields(auto& self) { return std::tie(self.rows_, self.columns_, self.values_); }

 private:
  size_t rows_ = 0;
  size_t columns_ = 0;
  std::vector<T> values_;
};

/// Positions of rows, columns, features or classes.
using Indices = std::vector<int>;

/// 0, 1, ..., count - 1.
inline Indices first_indices(size_t count) {
  Indices indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

/// At most `most` of the positions 0 .. count - 1, evenly spread.
inline Indices spread_evenly(size_t count, size_t most) {
  Indices positions(std::min(count, most));
  for (size_t i = 0; i < positions.size(); ++i) positions[i] = int(i * count / positions.size());
  return positions;
}

/// The values in ascending order, without repeats.
inline Indices distinct(Indices values) {
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
  return values;
}

/// The elements of `values` at `positions`, in that order.
template <class Values>
auto pick(const Values& values, std::span<const int> positions) {
  std::vector<typename Values::value_type> picked;
  picked.reserve(positions.size());
  for (int position : positions) picked.push_back(values[position]);
  return picked;
}

}  // namespace chromatex
