#include "image/preparation.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "image/decode.hpp"
#include "image/resize.hpp"

namespace chromatex {
namespace {

Rectangle shrunk_area(int width, int height, int limit) {
  const int64_t longest = std::max(width, height);
  if (limit == 0 || longest <= limit) return {0, 0, width, height};
  const auto scaled = [&](int64_t side) {
    return static_cast<int>(std::max<int64_t>(1, (side * limit + longest / 2) / longest));
  };
  return {0, 0, scaled(width), scaled(height)};
}

/// A pixel stays inside only if all that it averages were, so that none outside leaves a trace.
std::vector<uint8_t> shrunk_mask(const Image& image, int width, int height) {
  std::vector<uint8_t> mask(size_t(width) * height, 255);
  const auto reach = [](int64_t from, int64_t old_side, int64_t side) {
    return std::pair(from * side / old_side, ((from + 1) * side - 1) / old_side);
  };
  for (int y = 0; y < image.height; ++y) {
    const auto [top, bottom] = reach(y, image.height, height);
    for (int x = 0; x < image.width; ++x) {
      if (image.mask[size_t(y) * image.width + x] != 0) continue;
      const auto [left, right] = reach(x, image.width, width);
      for (int64_t row : {top, bottom}) mask[row * width + left] = mask[row * width + right] = 0;
    }
  }
  return mask;
}

}  // namespace

TileGrid tile_grid(int width, int height, const Preparation& preparation) {
  Rectangle area = shrunk_area(width, height, preparation.shrink);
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

Image prepare(Image image, std::optional<std::string_view> mask_file,
              const Preparation& preparation) {
  if (mask_file) apply_mask(image, *mask_file);
  const Rectangle area = shrunk_area(image.width, image.height, preparation.shrink);
  if (area.width == image.width && area.height == image.height) return image;
  Image shrunk = resize(image.view(), area.width, area.height);
  if (!image.mask.empty()) shrunk.mask = shrunk_mask(image, area.width, area.height);
  return shrunk;
}

}  // namespace chromatex
