#include "linalg/byte_points.hpp"

#include <algorithm>
#include <cstring>

#include "parallel/threads.hpp"

namespace chromatex {
namespace {

/// The sum of a point's coordinates, and of their squares.
std::pair<double, double> sums_of(std::span<const uint8_t> point) {
  int64_t sum = 0;
  int64_t squares = 0;
  // Sums of 32 bits vectorise well, and hold this many terms.
  constexpr size_t run = 65536;
  for (size_t first = 0; first < point.size(); first += run) {
    int32_t part_sum = 0;
    int32_t part_squares = 0;
    for (uint8_t byte : point.subspan(first, std::min(run, point.size() - first))) {
      const auto value = static_cast<int16_t>(byte - 128);
      part_sum += value;
      part_squares += value * value;
    }
    sum += part_sum;
    squares += part_squares;
  }
  return {sum, squares};
}

/// Copies up to four coordinates, between the forms with and without the offset of 128.
void copy_flipped(const void* source, void* target, size_t count) {
  uint32_t word = 0;
  if (count >= 4) {
    std::memcpy(&word, source, 4);
    word ^= 0x80808080;
    std::memcpy(target, &word, 4);
    return;
  }
  std::memcpy(&word, source, count);
  word ^= 0x80808080;
  std::memcpy(target, &word, count);
}

}  // namespace

BytePoints::BytePoints(size_t count, size_t dimensions)
    : dimensions_(dimensions),
      depth_(round_up(dimensions, 4)),
      sums_(count),
      squared_lengths_(count) {
  resize_large(panels_, round_up(count, panel_points) * depth_);
}

void BytePoints::assign(size_t first, const Matrix<uint8_t>& points) {
  parallel_runs(points.rows(), panel_points, [&](size_t begin, size_t end) {
    for (size_t k = 0; k < dimensions_; k += 4) {
      for (size_t row = begin; row < end; ++row) {
        copy_flipped(&points(row, k), &panels_[offset_of(first + row, k)], dimensions_ - k);
      }
    }
    for (size_t row = begin; row < end; ++row) {
      std::tie(sums_[first + row], squared_lengths_[first + row]) = sums_of(points.row(row));
    }
  });
}

Matrix<uint8_t> BytePoints::rows(size_t begin, size_t end) const {
  Matrix<uint8_t> points(end - begin, dimensions_);
  parallel_runs(points.rows(), 16, [&](size_t top, size_t bottom) {
    for (size_t k = 0; k < dimensions_; k += 4) {
      for (size_t row = top; row < bottom; ++row) {
        copy_flipped(&panels_[offset_of(begin + row, k)], &points(row, k), dimensions_ - k);
      }
    }
  });
  return points;
}

// |q - p|^2 = |q|^2 + |p|^2 - 2 q.p. The bytes of q are q + 128, so q.p = bytes.p - 128 sum(p).
Matrix<double> BytePoints::squared_distances(const Matrix<uint8_t>& queries) const {
  // A run of this depth, of one panel and of a block of queries, stays in the second-level cache.
  constexpr size_t run = 1536;
  constexpr size_t block_rows = 64 * byte_tile_rows;
  const size_t rows = round_up(queries.rows(), byte_tile_rows);
  Matrix<uint8_t> padded(rows, depth_);
  std::vector<double> lengths(queries.rows());
  for (size_t row = 0; row < queries.rows(); ++row) {
    std::ranges::copy(queries.row(row), padded.row(row).begin());
    lengths[row] = sums_of(queries.row(row)).second;
  }
  Matrix<double> distances(queries.rows(), size());
  parallel_runs(size(), 4 * panel_points, [&](size_t begin, size_t end) {
    for (size_t top = 0; top < rows; top += block_rows) {
      Matrix<double> dots(std::min(block_rows, rows - top), round_up(end - begin, panel_points));
      for (size_t k = 0; k < depth_; k += run) {
        for (size_t point = begin; point < end; point += panel_points) {
          add_panel_dots(&padded(top, k), depth_, dots.rows(), &panels_[offset_of(point, k)],
                         std::min(run, depth_ - k), &dots(0, point - begin), dots.columns());
        }
      }
      for (size_t row = top; row < std::min(top + block_rows, queries.rows()); ++row) {
        for (size_t point = begin; point < end; ++point) {
          const double dot = dots(row - top, point - begin) - 128 * sums_[point];
          distances(row, point) = lengths[row] + squared_lengths_[point] - 2 * dot;
        }
      }
    }
  });
  return distances;
}

}  // namespace chromatex
