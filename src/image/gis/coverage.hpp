#pragma once

#include <map>
#include <span>
#include <vector>

#include "image/preparation.hpp"

namespace chromatex {

struct TileLabel {
  int tile = 0;
  int label = 0;
  int region = 0;  // the polygon or connected region of that class that covers most of the tile
};

/// Finds the class that covers at least half of each tile. It takes the annotations as horizontal
/// bands from the top down, and holds only one row of tiles. Lengths are in prepared pixels.
class TileCoverage {
 public:
  struct Run {
    double left;
    double right;
    int label;
    int region;
  };

  /// The tiles must abut.
  explicit TileCoverage(const TileGrid& grid) : grid_(grid), areas_(grid.across) {}

  void add(double top, double bottom, std::span<const Run> runs);
  /// The tiles that have a class, ascending.
  std::vector<TileLabel> finish() &&;

 private:
  void finish_row();

  TileGrid grid_;
  int row_ = 0;
  std::vector<std::map<std::pair<int, int>, double>> areas_;  // by column, then label and region
  std::vector<TileLabel> labels_;
};

}  // namespace chromatex
