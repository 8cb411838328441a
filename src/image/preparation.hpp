#pragma once

#include <optional>
#include <string_view>

#include "image/image.hpp"

namespace chromatex {

/// What happens between a file and its features, in this order. 0 turns a step off.
struct Preparation {
  int bit_depth = 0;
  int shrink = 0;  // the longest side
  int crop = 0;    // the side of a central square
  int tile = 0;    // the side of each tile; a narrower rest at the right and bottom is dropped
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

/// For a file of this size. Refuses an image that is smaller than the crop or the tile.
TileGrid tile_grid(int width, int height, const Preparation& preparation);

/// Masks and shrinks a decoded image. The grid's areas lie in the result.
Image prepare(Image image, std::optional<std::string_view> mask_file,
              const Preparation& preparation);

}  // namespace chromatex
