#pragma once

#include <cstdint>
#include <vector>

#include "core/aligned.hpp"
#include "core/matrix.hpp"

namespace chromatex {

/// Points with 8-bit coordinates, laid out for fast distances. The distances are whole numbers, and
/// therefore exact on every CPU and in any order of summation.
class BytePoints {
 public:
  /// The points of one panel lie interleaved, four coordinates at a time.
  static constexpr size_t panel_points = 64;

  /// All points start at the origin. A coordinate's byte is its value plus 128.
  BytePoints(size_t count, size_t dimensions);

  size_t size() const { return squared_lengths_.size(); }
  size_t dimensions() const { return dimensions_; }

  /// Sets the points from `first` on.
  void assign(size_t first, const Matrix<uint8_t>& points);
  /// The points begin .. end - 1.
  Matrix<uint8_t> rows(size_t begin, size_t end) const;

  /// The squared distance from each query (a row) to each point (a column), on this rank's threads.
  Matrix<double> squared_distances(const Matrix<uint8_t>& queries) const;

 private:
  size_t offset_of(size_t point, size_t coordinate) const {
    return point / panel_points * panel_points * depth_ + coordinate / 4 * 4 * panel_points +
           point % panel_points * 4 + coordinate % 4;
  }

  size_t dimensions_;
  size_t depth_;  // `dimensions_`, padded to a multiple of four
  AlignedVector<int8_t> panels_;
  std::vector<double> sums_;
  std::vector<double> squared_lengths_;
};

/// Adds to `target` (with `stride` doubles a row) the dot products of `rows` rows of unsigned bytes
/// with the points of one panel, over `depth` coordinates. Both `rows` and `depth` are multiples:
/// of byte_tile_rows and of four. The depth is at most 65,536, so that the sums fit 32 bits.
void add_panel_dots(const uint8_t* a, size_t a_stride, size_t rows, const int8_t* panel,
                    size_t depth, double* target, size_t stride);

/// The rows that add_panel_dots() takes at a time.
constexpr size_t byte_tile_rows = 6;

}  // namespace chromatex
