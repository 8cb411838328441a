// The `blocks` metric by its definition, in double precision, for tests to compare with.
#pragma once

#include <algorithm>
#include <cmath>
#include <format>
#include <map>

#include "core/matrix.hpp"
#include "core/random.hpp"
#include "features/column.hpp"

namespace chromatex {

/// Every kind of block: two colour cells, a histogram, and five Euclidean blocks.
inline std::vector<std::string> mixed_block_names() {
  std::vector<std::string> names;
  for (const char* leaf :
       {"k0/r", "k0/g", "k0/b", "k1/r", "k1/g", "k1/b", "k0/share", "k1/share"}) {
    names.push_back(std::format("ns/dcd/s1/{}", leaf));
  }
  for (int bin = 0; bin < 4; ++bin) names.push_back(std::format("ns/histogram/s1/r/b{}", bin));
  for (const char* family : {"ns/statistics", "ns/wavelet", "haralick", "lbp"}) {
    for (int at = 0; at < 2; ++at) names.push_back(std::format("{}/f{}", family, at));
  }
  names.insert(names.end(), {"area", "shape/width"});
  return names;
}

inline std::vector<Column> mixed_block_columns() {
  std::vector<Column> columns;
  for (const std::string& name : mixed_block_names()) columns.push_back({name});
  for (int c = 0; c < 6; ++c) columns[c].group = c < 3 ? "k0" : "k1";
  for (int c = 6; c < 8; ++c) {
    columns[c].block = Block::colours;
    columns[c].group = c == 6 ? "k0" : "k1";
  }
  for (int bin = 0; bin < 4; ++bin) {
    columns[8 + bin].block = Block::histogram;
    columns[8 + bin].group = "histogram";
    columns[8 + bin].bin = bin;
  }
  constexpr std::array blocks = {Block::statistics, Block::wavelet, Block::haralick, Block::lbp};
  for (int c = 0; c < 8; ++c) columns[12 + c].block = blocks[c / 2];
  return columns;
}

/// Row r is of class r % 3. Some centroids are near each other, and some cells are empty.
inline Matrix<float> mixed_block_rows(size_t count, uint64_t seed) {
  RandomStream random(seed, "block rows");
  Matrix<float> rows(count, mixed_block_names().size());
  for (size_t row = 0; row < count; ++row) {
    for (size_t column = 0; column < rows.columns(); ++column) {
      const double lean = (row + column) % 3 == 0 ? 0.04 : 0;
      rows(row, column) = static_cast<float>(random.uniform(0.2, 0.32) + lean);
    }
    if (random.below(3) == 0) rows(row, 7) = 0;
  }
  return rows;
}

/// For tables with mixed_block_names(); `chosen` name units. Means are over all pairs.
class PlainBlocks {
 public:
  PlainBlocks(const Matrix<float>& train, Indices chosen) : chosen_(std::move(chosen)) {
    const auto count = static_cast<double>(train.rows());
    for (int column : chosen_) {
      double sum = 0;
      for (size_t row = 0; row < train.rows(); ++row) sum += train(row, column);
      for (size_t row = 0; row < train.rows(); ++row) {
        variances_[column] += std::pow(train(row, column) - sum / count, 2) / count;
      }
    }
    for (size_t a = 0; a < train.rows(); ++a) {
      for (size_t b = 0; b < a; ++b) {
        for (const auto& [block, distance] : parts(train.row(a), train.row(b))) {
          means_[block] += distance / (count * (count - 1) / 2);
        }
      }
    }
  }

  double operator()(std::span<const float> a, std::span<const float> b) const {
    double total = 0;
    for (const auto& [block, distance] : parts(a, b)) total += distance / means_.at(block);
    return total;
  }

 private:
  /// A block is known by its first unit's column.
  std::map<int, double> parts(std::span<const float> a, std::span<const float> b) const {
    std::map<int, double> sums;
    for (int column : chosen_) {
      const double p = a[column];
      const double q = b[column];
      if (column < 8) {
        const int red = (column - 6) * 3;
        const double gap =
            std::hypot(a[red] - b[red], a[red + 1] - b[red + 1], a[red + 2] - b[red + 2]);
        const double alike = gap <= 25.0 / 255 ? 1 - gap / (50.0 / 255) : 0;
        sums[6] += (p + q) / 2 - alike * (1 - std::abs(p - q)) * std::min(p, q);
      } else if (column < 12) {
        sums[8] +=
            std::abs(std::accumulate(&a[8], &a[column], p) - std::accumulate(&b[8], &b[column], q));
      } else {
        sums[column / 2 * 2] += (p - q) * (p - q) / variances_.at(column);
      }
    }
    for (auto& [block, sum] : sums) sum = block >= 12 ? std::sqrt(sum) : sum;
    return sums;
  }

  Indices chosen_;
  std::map<int, double> variances_;
  std::map<int, double> means_;
};

}  // namespace chromatex
