#include "api/lookup/tiling.hpp"

#include <algorithm>
#include <cmath>

namespace chromatex {
namespace {

/// The side of the square that fits in a model's loose tiles, as their features were computed. It
/// is 0 if they differ in size.
int loose_tile_side(const Model& model) {
  if (model.preparation.shrink > 0 && model.preparation.loose_side == 0) return 0;
  const auto side_of = [&](size_t row) {
    return std::min(model.areas(row, 2), model.areas(row, 3));
  };
  for (size_t row = 0; row < model.areas.rows(); ++row) {
    if (side_of(row) != side_of(0)) return 0;
  }
  return side_of(0);
}

/// A slide or scene that holds only one tile is itself a loose tile.
bool holds_several(const Input& input, const Preparation& tiled) {
  return std::ranges::any_of(input.scan.facts, [&](const FileFacts& file) {
    bool several = false;
    if (!is_slide_or_scene(file.header)) return false;
    const Size size = file.header.size();
    if (std::max(size.width, size.height) == tiled.loose_side && !file.header.windowed)
      return false;
    refusal_of([&] { several = tile_grid(file.header, tiled).count() > 1; });
    return several;
  });
}

/// The preparation that cuts an image into tiles like a model's loose ones.
Preparation as_tiled(Preparation loose, const Preparation& given, const Model& model) {
  const int side = loose.loose_side > 0 ? loose.loose_side : given.tile;
  if (loose.shrink > 0) loose.reduction = std::max(1.0, double(side) / loose.shrink);
  const auto reduced = [&](int length) {
    return length == 0 ? 0 : std::max(1, int(std::lround(length / loose.reduction)));
  };
  loose.tile = given.tile > 0 ? reduced(given.tile) : loose_tile_side(model);
  loose.stride = reduced(given.stride);
  loose.shrink = loose.crop = 0;
  return loose;
}

}  // namespace

void choose_tiling(Preparation& preparation, const PredictOptions& options, const Model& model,
                   const Input& input) {
  const Preparation& given = options.preparation;
  const bool asked = given.tile > 0 || given.stride > 0;
  const bool needs_maps = !options.maps.empty() && !options.maps_by_default;
  if (!input.table.empty()) {
    if (asked || needs_maps) refuse("--tile, --stride and --maps need images, and not a table");
  } else if (preparation.tile > 0) {
    if (given.tile > 0) preparation.tile = given.tile;
    preparation.stride = given.stride;
  } else {
    const Preparation tiled = as_tiled(preparation, given, model);
    if (tiled.tile > 0 && (asked || holds_several(input, tiled))) {
      preparation = tiled;
    } else if (asked || needs_maps) {
      refuse("{} needs tiles, but {} gives one class to each whole image. Add --tile",
             asked ? "--stride" : "--maps", options.model.string());
    }
  }
}

}  // namespace chromatex
