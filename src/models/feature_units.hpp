#pragma once

#include <span>
#include <vector>

#include "core/matrix.hpp"
#include "features/column.hpp"

namespace chromatex {

/// What a search can choose: usually one column. Under the `blocks` metric a colour cell's share
/// brings its centroid, and a histogram bin the bins below it.
struct FeatureUnit {
  int column;     // the one by which searches and reports know the unit
  Indices needs;  // every column that its distance reads, `column` too, ascending
  Block block = Block::other;
};

/// The units of a table with these columns, in column order.
std::vector<FeatureUnit> feature_units(std::span<const Column> columns, bool blocks);

}  // namespace chromatex
