#pragma once

#include <array>
#include <span>
#include <string>
#include <tuple>

#include "image/image.hpp"
#include "image/preparation.hpp"

namespace chromatex {

struct MapCell {
  int label = -1;  // a position in the classes, or -1 for a tile that was left out
  float probability = 0;
};

/// A class for each tile of a prepared image. A tile's cell is the square at its centre whose side
/// is the stride, so cells never overlap, although tiles may.
struct ClassMap {
  TileGrid grid;
  std::vector<MapCell> cells;

  int stride() const { return grid[grid.across].y - grid.first.y; }
  /// The distance from a tile's edge to its cell's.
  double margin() const { return (grid.first.width - stride()) / 2.0; }
  static auto fields(auto& self) { return std::tie(self.grid, self.cells); }
};

using Colour = std::array<uint8_t, 3>;

/// A colour for each class. Among ten classes or fewer, each keeps its own in every map.
std::vector<Colour> class_colours(const ClassMap& map, size_t classes);

/// The longer side of the thumbnail that a picture needs.
constexpr int longest_map_side = 1600;

/// A thumbnail of the prepared image `whole`, with a legend. Each cell is tinted by its class, the
/// more strongly the more probable that is.
Image draw_class_map(const ImageView& thumbnail, const Rectangle& whole, const ClassMap& map,
                     std::span<const std::string> classes);

}  // namespace chromatex
