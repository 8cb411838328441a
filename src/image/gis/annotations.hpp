#pragma once

#include <tuple>

#include "image/gis/coverage.hpp"

namespace chromatex {

/// What a file of annotations says of an image's tiles.
struct AnnotatedTiles {
  std::vector<std::string> classes;  // all that lie on the image, whether or not they fill a tile
  std::vector<TileLabel> tiles;      // those that have a class, ascending
  size_t outside = 0;                // polygons that lie outside the image
  size_t unclassified = 0;           // polygons without a class

  static auto fields(auto& self) {
    return std::tie(self.classes, self.tiles, self.outside, self.unclassified);
  }
};

/// Gives each tile the class that covers at least half of it, from polygons or a raster of classes.
/// Where polygons overlap, the smaller counts. Refuses annotations that label no tile, with a
/// message that is only the cause.
AnnotatedTiles label_tiles(const fs::path& annotations, const ImageSource& image,
                           const Preparation& preparation);

}  // namespace chromatex
