#pragma once

#include <span>
#include <string>

#include "image/image.hpp"
#include "image/preparation.hpp"

namespace chromatex {

/// The image, shrunk to at most 1600 pixels, with each tile tinted by its class, and a legend of
/// the classes present. labels[tile] is a position in `classes`, or -1 for a tile left out.
Image draw_class_map(const ImageView& image, const TileGrid& grid, std::span<const int> labels,
                     std::span<const std::string> classes);

}  // namespace chromatex
