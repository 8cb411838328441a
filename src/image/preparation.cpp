#include "image/preparation.hpp"

#include <algorithm>

#include "core/error.hpp"

namespace chromatex {

Rectangle prepared_bounds(const ImageHeader& header, const Preparation& preparation) {
  const int64_t longest = std::max(header.width, header.height), limit = preparation.shrink;
  if (limit == 0 || longest <= limit) return header.bounds();
  const auto scaled = [&](int64_t side) {
    return static_cast<int>(std::max<int64_t>(1, (side * limit + longest / 2) / longest));
  };
  return {0, 0, scaled(header.width), scaled(header.height)};
}

TileGrid tile_grid(const ImageHeader& header, const Preparation& preparation) {
  Rectangle area = prepared_bounds(header, preparation);
  const auto require = [&](const char* option, int side) {
    if (std::min(area.width, area.height) >= side) return;
    refuse("at {} x {} pixels it is smaller than {} {}", area.width, area.height, option, side);
  };
  if (const int side = preparation.crop) {
    require("--crop", side);
    area = {(area.width - side) / 2, (area.height - side) / 2, side, side};
  }
  const int side = preparation.tile;
  if (side == 0) return {area, 1, 1};
  require("--tile", side);
  return {{area.x, area.y, side, side}, area.width / side, area.height / side};
}

}  // namespace chromatex
