#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "features/haralick/cooccurrence.hpp"

namespace chromatex {

/// Some rows of a narrow band of the image, end to end, so that a neighbour is a fixed offset away.
/// All arrays are aligned to 64 bytes, and valid from -halo to length + halo.
struct Strip {
  static constexpr size_t longest = 31 * Quantiser::batch;  // a byte can sum 31 counts of 8
  static constexpr size_t longest_halo = 24 * Quantiser::batch;

  size_t length = 0;  // like `halo`, a multiple of Quantiser::batch
  size_t halo = 0;
  ptrdiff_t row = 0;                 // the offset of the pixel below
  const uint8_t* inside = nullptr;   // 1 for a pixel of the image and its mask, else 0
  const uint8_t* centres = nullptr;  // 255 for those of them that this strip counts, else 0
  const uint8_t* planes = nullptr;
  size_t plane_stride = 0;
  size_t plane_count = 0;
  int levels = 0;
  /// For each plane, a level that need not be counted, because its row and column follow from the
  /// marginals. Pixels that are not inside have this level.
  const uint8_t* implied = nullptr;

  const uint8_t* plane(size_t index) const { return planes + index * plane_stride; }
};

/// Cuts an image into areas that threads can share, and those into strips of levels.
class StripCutter {
 public:
  /// Strips hold each pixel's neighbours up to `reach` steps away, where a step is `step` pixels of
  /// the image.
  StripCutter(const ImageView& image, const Quantiser& quantiser, size_t plane_count, int reach,
              int step);

  size_t area_count() const { return band_columns_ * band_rows_; }
  const uint8_t* implied() const { return implied_.data(); }

  /// Over all areas, each pixel inside the mask is a centre once.
  void cut(size_t area, const std::function<void(const Strip&)>& visit) const;

 private:
  struct Window;
  void gather(const Window& window, ptrdiff_t begin, ptrdiff_t end, uint8_t* rgb, uint8_t* inside,
              uint8_t* centres) const;
  void copy_pixels(int x, int y, size_t count, uint8_t* rgb, uint8_t* inside) const;

  ImageView image_;
  const Quantiser& quantiser_;
  size_t plane_count_;
  int reach_;
  std::vector<int> columns_;  // for a step over 1: the image's column at each of ours, or -1
  std::vector<int> rows_;
  int width_;
  int height_;
  size_t band_columns_;
  size_t band_rows_;
  std::array<uint8_t, 3 * Quantiser::batch> typical_{};  // one colour, repeated
  std::array<uint8_t, component_count> implied_{};
};

}  // namespace chromatex
