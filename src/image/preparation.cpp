#include "image/preparation.hpp"

#include <algorithm>

#include <cmath>

#include "core/error.hpp"
#include "core/limits.hpp"

namespace chromatex {
namespace {

/// Whether an image is a loose tile or photograph, which is taken as it is at any scale or level.
bool is_loose(const ImageHeader& header) {
  return header.kind == ImageKind::picture && header.levels == 1 && !header.windowed;
}

/// The scale that an image must be brought to, or 0.
double wanted_mpp(const ImageHeader& header, const Preparation& preparation) {
  if (preparation.mpp > 0) return header.mpp == 0 && is_loose(header) ? 0 : preparation.mpp;
  if (preparation.model_mpp == 0 || header.mpp == 0) return 0;
  if (preparation.tile == 0 && header.kind != ImageKind::slide) return 0;
  if (preparation.level >= header.levels) return preparation.model_mpp;
  const double own = header.mpp * header.width / header.size(preparation.level).width;
  return std::max(own, preparation.model_mpp) > same_scale * std::min(own, preparation.model_mpp)
             ? preparation.model_mpp
             : 0;
}

/// The size under --mpp or --level.
Size scaled_size(const ImageHeader& header, const Preparation& preparation) {
  const double mpp = wanted_mpp(header, preparation);
  if (mpp == 0) {
    if (preparation.level < header.levels) return header.size(preparation.level);
    if (preparation.from_model && is_loose(header)) return header.size();
    refuse("it has no level {}: its levels are 0 to {}", preparation.level, header.levels - 1);
  }
  if (header.mpp == 0) {
    refuse("it does not state its scale, which --mpp {} needs. Use --level instead", mpp);
  }
  if (header.mpp > 4 * mpp) {
    refuse("its finest level has {} a pixel, far coarser than the {} needed{}",
           length_text(header.mpp), length_text(mpp),
           preparation.from_model ? ". Add --level 0 to read it as it is" : "");
  }
  const auto scaled = [&](int side) { return std::max(1, int(side * header.mpp / mpp + 1e-6)); };
  const Size size{scaled(header.width), scaled(header.height)};
  // A level that has this size but for rounding is read as it is.
  const Size level = header.size(level_for(header, {size.width - 1, size.height - 1}));
  return level.width <= size.width + 1 && level.height <= size.height + 1 ? level : size;
}

}  // namespace

Preparation overridden(Preparation model, const Preparation& given) {
  if (given.bit_depth > 0) model.bit_depth = given.bit_depth;
  if (given.mask.value) model.mask.value = given.mask.value;
  if (given.mask.orientation != MaskOrientation::unknown) {
    model.mask.orientation = given.mask.orientation;
  }
  if (given.tissue) model.tissue = given.tissue;
  if (given.mpp > 0 || given.level > 0) {
    model.mpp = given.mpp;
    model.level = given.level;
    model.model_mpp = 0;
  }
  if (!given.bands.empty()) {
    const size_t needed = 3 * model.triples();
    if (given.bands[0] == Preparation::all_bands || (given.bands.size() + 2) / 3 * 3 != needed) {
      refuse("the model takes {} bands, so --bands must list as many", needed);
    }
    model.bands = given.bands;
    model.bands.resize(needed, given.bands.back());
  }
  if (!given.ranges.empty()) model.ranges = given.ranges;
  return model;
}

int level_for(const ImageHeader& header, Size size) {
  int level = header.levels - 1;
  while (level > 0 &&
         (header.size(level).width < size.width || header.size(level).height < size.height)) {
    --level;
  }
  return level;
}

int level_to_read(const ImageHeader& header, const Preparation& preparation) {
  if (header.levels == 1) return 0;
  // --shrink averages the full detail, unless that would be more than an image may hold.
  const Size size = scaled_size(header, preparation);
  return level_for(
      header, size.pixels() <= limits::pixels ? size : prepared_bounds(header, preparation).size());
}

Rectangle prepared_bounds(const ImageHeader& header, const Preparation& preparation) {
  const auto [width, height] = scaled_size(header, preparation);
  if (const double factor = preparation.reduction; factor > 1)
    return {0, 0, std::max(1, int(width / factor + 1e-6)),
            std::max(1, int(height / factor + 1e-6))};
  const int64_t longest = std::max(width, height), limit = preparation.shrink;
  if (limit == 0 || longest <= limit) return {0, 0, width, height};
  const auto scaled = [&](int64_t side) {
    return static_cast<int>(std::max<int64_t>(1, (side * limit + longest / 2) / longest));
  };
  return {0, 0, scaled(width), scaled(height)};
}

Rectangle finest_area(const ImageHeader& header, const Preparation& preparation,
                      const Rectangle& area) {
  const Rectangle whole = prepared_bounds(header, preparation);
  const auto x = [&](double at) { return int(std::lround(at * header.width / whole.width)); };
  const auto y = [&](double at) { return int(std::lround(at * header.height / whole.height)); };
  return {x(area.x), y(area.y), x(area.x + area.width) - x(area.x),
          y(area.y + area.height) - y(area.y)};
}

bool is_named_by_finest(const ImageHeader& header, const Preparation& preparation) {
  return header.windowed || header.levels > 1 || header.kind == ImageKind::slide ||
         (preparation.shrink == 0 && prepared_bounds(header, preparation) != header.bounds());
}

std::string length_text(double micrometres) {
  return micrometres < 1e3 ? std::format("{:.3g} micrometres", micrometres)
                           : std::format("{:.4g} metres", micrometres / 1e6);
}

double prepared_mpp(const ImageHeader& header, const Preparation& preparation) {
  return header.mpp * header.width / prepared_bounds(header, preparation).width;
}

void check_bands(const ImageHeader& header, const Preparation& preparation) {
  if (preparation.bands.empty()) {
    if (!header.measured) return;
    refuse("its {} bands are not grey or colour. Choose three with --bands, and their --range",
           header.bands);
  }
  // A grey image serves as all three colours.
  const int last = std::ranges::max(preparation.bands);
  if (last <= (header.measured ? header.bands : 3)) return;
  refuse("it has {} band{}, and lacks band {}{}", header.bands, header.bands == 1 ? "" : "s", last,
         preparation.from_model ? ", which the model needs" : ". Choose others with --bands");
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
  if (side == 0 && area.size().pixels() > limits::pixels) {
    refuse(
        "at {} x {} pixels it is past the limit of {} for one row. Add --tile, such as --tile 256",
        area.width, area.height, limits::pixels);
  }
  if (side == 0) return {area, 1, 1};
  require("--tile", side);
  const int stride = preparation.stride > 0 ? preparation.stride : side;
  return {{area.x, area.y, side, side},
          (area.width - side) / stride + 1,
          (area.height - side) / stride + 1,
          preparation.stride};
}

}  // namespace chromatex
