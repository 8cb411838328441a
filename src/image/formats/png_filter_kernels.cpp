// A pixel waits for its neighbours on the left and above, so a vector holds a diagonal: at step t,
// lane r has pixel t - r of row r. Lane 0 only carries the finished row above the band.
#include <algorithm>
#include <cstring>

#include "core/error.hpp"
#include "image/formats/png_filters.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "image/formats/png_filter_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace chromatex::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<uint32_t, 16> pixels;
constexpr size_t lanes = hn::MaxLanes(pixels);

size_t band_height() { return lanes - 1; }

#if HWY_TARGET == HWY_SCALAR

void unfilter_band(const PngRows&, size_t) { HWY_ABORT("needs vectors"); }

#else

constexpr hn::Repartition<uint8_t, decltype(pixels)> bytes;
using Bytes = hn::Vec<decltype(bytes)>;

HWY_INLINE Bytes gap(Bytes a, Bytes b) {
  return hn::Or(hn::SaturatedSub(a, b), hn::SaturatedSub(b, a));
}

/// Whichever of the three is nearest to left + above - corner. A sum saturates only where the
/// corner is the farthest anyway.
HWY_INLINE Bytes paeth(Bytes left, Bytes above, Bytes corner) {
  const Bytes to_left = gap(above, corner), to_above = gap(left, corner);
  const Bytes to_corner =
      gap(hn::SaturatedAdd(hn::SaturatedSub(left, corner), hn::SaturatedSub(above, corner)),
          hn::SaturatedAdd(hn::SaturatedSub(corner, left), hn::SaturatedSub(corner, above)));
  const Bytes nearer = hn::Min(to_left, to_above);
  return hn::IfThenElse(hn::Min(nearer, to_corner) == nearer,
                        hn::IfThenElse(nearer == to_left, left, above), corner);
}

/// Steps first .. first + count - 1 of a band, with what the next one needs of the last.
struct Diagonals {
  static constexpr size_t most = 256;

  HWY_ALIGN uint32_t steps[most][lanes];
  size_t first = 0;
  size_t count = 0;
  Bytes left;
  Bytes corner;

  Diagonals() : left(hn::Zero(bytes)), corner(left) {}

  /// Calls copy(step's word, pixel) for a row's pixels in these steps.
  template <class Copy>
  HWY_INLINE void for_each_pixel(const PngRows& rows, size_t y, size_t lane, Copy copy) {
    const auto [begin, end] = span(rows, lane);
    uint8_t* pixel = rows.pixels(y) + begin * rows.pixel_bytes;
    const size_t pixel_bytes = rows.pixel_bytes, shift = lane - first;
#pragma GCC unroll 4
    for (size_t x = begin, last = end; x < last; ++x, pixel += pixel_bytes) {
      copy(&steps[x + shift][lane], pixel);
    }
  }

  std::pair<size_t, size_t> span(const PngRows& rows, size_t lane) const {
    const auto column = [&](size_t step) {
      return std::min(step - std::min(step, lane), rows.width);
    };
    return {column(first), column(first + count)};
  }

  void take(const PngRows& rows, size_t y, size_t lane) {
    for_each_pixel(rows, y, lane, [](void* word, void* pixel) { std::memcpy(word, pixel, 4); });
  }

  void give(const PngRows& rows, size_t y, size_t lane) {
    // Whole words overhang the last pixel.
    uint8_t* after = rows.pixels(y) + span(rows, lane).second * rows.pixel_bytes;
    uint8_t kept[4];
    std::memcpy(kept, after, 4);
    for_each_pixel(rows, y, lane, [](void* word, void* pixel) { std::memcpy(pixel, word, 4); });
    std::memcpy(after, kept, 4);
  }

  void add_predictions(Bytes filters) {
    const auto is = [&](uint8_t filter) HWY_ATTR { return filters == hn::Set(bytes, filter); };
    const auto lane_before = hn::IndicesFromVec(
        pixels, hn::And(hn::Iota(pixels, lanes - 1), hn::Set(pixels, lanes - 1)));
    Bytes value = left, before = corner;
    for (size_t step = 0, end = count; step < end; ++step) {
      const Bytes above =
          hn::BitCast(bytes, hn::TableLookupLanes(hn::BitCast(pixels, value), lane_before));
      const Bytes mean =
          hn::AverageRound(value, above) - hn::And(hn::Xor(value, above), hn::Set(bytes, 1));
      const Bytes simple = hn::IfThenElse(
          is(3), mean, hn::IfThenElse(is(2), above, hn::IfThenElseZero(is(1), value)));
      value = hn::BitCast(bytes, hn::Load(pixels, steps[step])) +
              hn::IfThenElse(is(4), paeth(value, above, before), simple);
      hn::Store(hn::BitCast(pixels, value), pixels, steps[step]);
      before = above;
    }
    left = value;
    corner = before;
  }
};

void unfilter_band(const PngRows& rows, size_t top) {
  const size_t used = 1 + std::min(band_height(), rows.height - top);
  HWY_ALIGN uint32_t filters[lanes] = {};
  for (size_t lane = 1; lane < used; ++lane) {
    const uint8_t filter = rows.pixels(top + lane - 1)[-1];
    if (filter > 4) refuse("the PNG is damaged: a row has an unknown filter");
    filters[lane] = filter * 0x01010101U;
  }
  Diagonals run;
  for (const size_t total = rows.width + used - 1; run.first < total; run.first += run.count) {
    run.count = std::min(Diagonals::most, total - run.first);
    // Left of the image and above it, all is 0.
    std::memset(run.steps, 0, run.count * sizeof run.steps[0]);
    for (size_t lane = top == 0 ? 1 : 0; lane < used; ++lane) run.take(rows, top + lane - 1, lane);
    run.add_predictions(hn::BitCast(bytes, hn::Load(pixels, filters)));
    for (size_t lane = 1; lane < used; ++lane) run.give(rows, top + lane - 1, lane);
  }
}

#endif

}  // namespace
}  // namespace chromatex::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace chromatex {

HWY_EXPORT(band_height);
HWY_EXPORT(unfilter_band);

size_t png_band_height() { return HWY_DYNAMIC_DISPATCH(band_height)(); }

void unfilter_png_band(const PngRows& rows, size_t top) {
  HWY_DYNAMIC_DISPATCH(unfilter_band)(rows, top);
}

}  // namespace chromatex
#endif
