#include "extraction/table_copies.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace chromatex {

bool equal_rows_are_copies(const FeatureStore& table) {
  const std::vector<PixelHash> pixel_hashes = table.pixel_hashes();
  Indices rows = spread_evenly(table.rows(), 256);
  std::set<uint64_t> seen;
  std::erase_if(rows, [&](int row) { return !seen.insert(pixel_hashes[row].region).second; });
  if (rows.size() < 20) return false;
  const Matrix<float> sample = table.read(rows, first_indices(table.names().size()));
  // The pairs of rows that chance would make equal, if the columns were independent.
  double pairs = std::pow(static_cast<double>(table.rows()), 2) / 2;
  for (size_t c = 0; c < sample.columns() && pairs > 1e-3; ++c) {
    std::multiset<float> values;
    for (size_t row = 0; row < sample.rows(); ++row) values.insert(sample(row, c));
    double equal = 0;
    for (float value : values) equal += static_cast<double>(values.count(value));
    pairs *= equal / std::pow(static_cast<double>(sample.rows()), 2);
  }
  return pairs <= 1e-3;
}

}  // namespace chromatex
