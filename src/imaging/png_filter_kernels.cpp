#include <cstring>

#include "core/error.hpp"
#include "imaging/png_filters.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "imaging/png_filter_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace chromatex::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// Each pixel waits for its left neighbour, so a vector holds one pixel, and latency sets the pace.
using Channels = hn::CappedTag<int16_t, 4>;
using Pixel = hn::Vec<Channels>;

// Whichever of the three is nearest to left + above - corner, in a form with a short chain from
// `left`. Shifted signs stand for comparisons, whose mask registers are slow to reach.
HWY_INLINE Pixel paeth(Pixel left, Pixel above, Pixel corner) {
  const Pixel threshold = hn::Sub(hn::Sub(hn::Add(corner, hn::Add(corner, corner)), above), left);
  const Pixel low = hn::Min(left, above), high = hn::Max(left, above);
  const Pixel not_low = hn::ShiftRight<15>(hn::Sub(threshold, high));
  const Pixel not_high = hn::ShiftRight<15>(hn::Sub(low, threshold));
  // Both `low` and `high` apply only where they are equal.
  return hn::Or(hn::Or(hn::AndNot(not_low, low), hn::AndNot(not_high, high)),
                hn::And(hn::And(not_low, not_high), corner));
}

template <int Filter>
void add_predictions(size_t pixel_bytes, size_t size, const uint8_t* filtered, const uint8_t* above,
                     uint8_t* row) {
  const Channels channels;
  const hn::Rebind<uint8_t, Channels> narrow;
  for (size_t first = 0; first < pixel_bytes; first += hn::Lanes(channels)) {
    Pixel left = hn::Zero(channels), corner = left;
    for (size_t x = first; x < size; x += pixel_bytes) {
      const Pixel over = hn::PromoteTo(channels, hn::LoadU(narrow, above + x));
      const Pixel change = hn::PromoteTo(channels, hn::LoadU(narrow, filtered + x));
      if constexpr (Filter == 2) left = over;
      if constexpr (Filter == 3) left = hn::ShiftRight<1>(hn::Add(left, over));
      if constexpr (Filter == 4) left = paeth(left, over, corner);
#if HWY_TARGET == HWY_SCALAR
      left = hn::And(hn::Add(left, change), hn::Set(channels, 255));
#else
      const hn::Repartition<uint8_t, Channels> halves;  // adding bytes wraps at 256 for free
      left = hn::BitCast(channels, hn::Add(hn::BitCast(halves, left), hn::BitCast(halves, change)));
#endif
      hn::StoreU(hn::DemoteTo(narrow, left), narrow, row + x);
      corner = over;
    }
  }
}

void unfilter(int filter, size_t pixel_bytes, size_t size, const uint8_t* filtered,
              const uint8_t* above, uint8_t* row) {
  if (filter == 0) std::memcpy(row, filtered, size);
  if (filter == 1) add_predictions<1>(pixel_bytes, size, filtered, above, row);
  if (filter == 2) add_predictions<2>(pixel_bytes, size, filtered, above, row);
  if (filter == 3) add_predictions<3>(pixel_bytes, size, filtered, above, row);
  if (filter == 4) add_predictions<4>(pixel_bytes, size, filtered, above, row);
}

}  // namespace
}  // namespace chromatex::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace chromatex {

HWY_EXPORT(unfilter);

void unfilter_png_row(int filter, size_t pixel_bytes, size_t size, const uint8_t* filtered,
                      const uint8_t* above, uint8_t* row) {
  if (filter > 4) refuse("the PNG is damaged: a row has an unknown filter");
  HWY_DYNAMIC_DISPATCH(unfilter)(filter, pixel_bytes, size, filtered, above, row);
}

}  // namespace chromatex
#endif
