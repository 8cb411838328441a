#pragma once

#include "image/mask.hpp"
#include "image/source.hpp"

namespace chromatex {

/// The steps between a file and its features, in this order. 0 turns a step off.
struct Preparation {
  int bit_depth = 0;
  int shrink = 0;  // the longest side
  int crop = 0;    // the side of a central square
  int tile = 0;    // the side of each tile; a narrower rest at the right and bottom is dropped
  MaskOptions mask = {};
  bool operator==(const Preparation&) const = default;
};

/// The areas of a prepared image that each give a row of features, left to right and then down.
struct TileGrid {
  Rectangle first;
  int across = 0;
  int down = 0;

  size_t count() const { return size_t(across) * down; }
  Rectangle operator[](size_t tile) const {
    return {first.x + int(tile % across) * first.width, first.y + int(tile / across) * first.height,
            first.width, first.height};
  }
};

/// The whole of an image once it is scaled. Prepared pixels are counted in this rectangle.
Rectangle prepared_bounds(const ImageHeader& header, const Preparation& preparation);

/// Refuses an image that is smaller than the crop or the tile.
TileGrid tile_grid(const ImageHeader& header, const Preparation& preparation);

/// A tile counts if at least half of it is inside.
constexpr bool is_half_inside(size_t inside, const Rectangle& tile) {
  return 2 * inside >= size_t(tile.width) * tile.height;
}

}  // namespace chromatex
