#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "image/bands.hpp"
#include "image/mask.hpp"
#include "image/source.hpp"

namespace chromatex {

/// The steps between a file and its features. 0 turns a step off. Values become bytes first; then
/// the image is masked, scaled by `mpp` or `level`, shrunk, cropped and tiled.
struct Preparation {
  /// In `bands`, this one entry stands for all of them.
  static constexpr int all_bands = 0;

  int bit_depth = 0;
  int shrink = 0;  // the longest side
  int crop = 0;    // the side of a central square
  int tile = 0;    // the side of each tile; a narrower rest at the right and bottom is dropped
  MaskOptions mask = {};
  int stride = 0;  // from one tile to the next; 0 means `tile`

  double mpp = 0;  // micrometres a pixel
  int level = 0;
  std::optional<bool> tissue = {};  // whether tiles of glass are left out; unset for slides only

  /// Bands from 1, taken three at a time. Empty for a file's own grey or colour.
  std::vector<int> bands = {};
  /// A range for each of `bands`, once those are chosen. Before that, none or one for all.
  std::vector<ValueRange> ranges = {};

  /// It comes from a saved model, so nothing in it may be fitted to the images at hand.
  bool from_model = false;
  /// The scale that a model's images had without --mpp. An image of another scale is read at this.
  double model_mpp = 0;
  /// The longer side of a model's loose tiles before `shrink`; 0 unless they had one size.
  int loose_side = 0;
  /// What an image's sides are divided by, so that its tiles are shrunk as loose ones were.
  double reduction = 1;

  size_t triples() const { return std::max<size_t>(1, bands.size() / 3); }
  /// Whether the depth of 16-bit files must be found from their values.
  bool needs_depth() const { return bit_depth == 0 && bands.empty() && ranges.empty(); }
  bool finds_tissue(const ImageHeader& header) const {
    return tile > 0 && tissue.value_or(header.kind == ImageKind::slide);
  }
  bool operator==(const Preparation&) const = default;
};

/// A model's preparation, with the options that were given to read new images in place of its own.
Preparation overridden(Preparation model, const Preparation& given);

/// The areas of a prepared image that each give a row of features, left to right and then down.
struct TileGrid {
  Rectangle first;
  int across = 0;
  int down = 0;
  int stride = 0;  // 0 if the tiles abut

  size_t count() const { return size_t(across) * down; }
  Rectangle operator[](size_t tile) const {
    return {first.x + int(tile % across) * (stride > 0 ? stride : first.width),
            first.y + int(tile / across) * (stride > 0 ? stride : first.height), first.width,
            first.height};
  }
};

/// The whole of an image once it is scaled. Prepared pixels are counted in this rectangle. Refuses
/// an image that lacks the scale or the level.
Rectangle prepared_bounds(const ImageHeader& header, const Preparation& preparation);

/// The level that prepared pixels are computed from.
int level_to_read(const ImageHeader& header, const Preparation& preparation);

/// The coarsest level that is at least this large, or else the finest.
int level_for(const ImageHeader& header, Size size);

/// An area of the prepared image in pixels of the finest level, to the nearest pixel.
Rectangle finest_area(const ImageHeader& header, const Preparation& preparation,
                      const Rectangle& area);

/// Whether an image's tiles are named in pixels of its finest level, and not of the prepared image.
bool is_named_by_finest(const ImageHeader& header, const Preparation& preparation);

/// "0.5 micrometres", or for a scene "30 metres".
std::string length_text(double micrometres);

/// Two scales count as the same up to this ratio. Scanners differ by a few hundredths.
constexpr double same_scale = 1.1;

/// Micrometres a prepared pixel; 0 if that is not known.
double prepared_mpp(const ImageHeader& header, const Preparation& preparation);

/// Refuses an image that lacks a chosen band, or that needs bands to be chosen.
void check_bands(const ImageHeader& header, const Preparation& preparation);

/// Refuses an image that is smaller than the crop or the tile, or too large to be one row.
TileGrid tile_grid(const ImageHeader& header, const Preparation& preparation);

/// A tile counts if at least half of it is inside.
constexpr bool is_half_inside(size_t inside, const Rectangle& tile) {
  return 2 * inside >= size_t(tile.width) * tile.height;
}

}  // namespace chromatex
