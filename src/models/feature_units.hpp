#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/matrix.hpp"

namespace chromatex {

/// The parts of the `blocks` metric. A column's name says which it belongs to.
enum class Block { colours, statistics, histogram, wavelet, haralick, lbp, other };
constexpr size_t block_count = 7;

/// What a search can choose: usually one column. Under the `blocks` metric a colour cell's share
/// brings its centroid, and a histogram bin the bins below it.
struct FeatureUnit {
  int column;     // the one that names the unit
  Indices needs;  // every column that its distance reads, `column` too, ascending
  Block block = Block::other;
};

/// The units of a table with these column names, in column order.
std::vector<FeatureUnit> feature_units(std::span<const std::string> names, bool blocks);

}  // namespace chromatex
