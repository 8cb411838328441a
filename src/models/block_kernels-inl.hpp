// The terms of the `blocks` metric, for kernel files. Highway includes this once for each target.
#if defined(CHROMATEX_BLOCK_KERNELS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef CHROMATEX_BLOCK_KERNELS_INL
#undef CHROMATEX_BLOCK_KERNELS_INL
#else
#define CHROMATEX_BLOCK_KERNELS_INL
#endif

#include <hwy/highway.h>

#include "models/block_kernels.hpp"

HWY_BEFORE_NAMESPACE();
namespace chromatex::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using TileTag = hn::CappedTag<float, plane_step>;
using TileVector = hn::Vec<TileTag>;

/// One unit's coordinates, for a vector of points.
template <TermKind kind>
struct UnitLanes {
  TileVector plane[plane_count(kind)];

  // An implicit constructor would not be compiled for this target, which NEON vectors need.
  HWY_INLINE UnitLanes() {}

  static HWY_INLINE UnitLanes consecutive(const float* first, size_t stride) {
    UnitLanes lanes;
    for (size_t at = 0; at < plane_count(kind); ++at) {
      lanes.plane[at] = hn::LoadU(TileTag(), first + at * stride);
    }
    return lanes;
  }

  static HWY_INLINE UnitLanes repeated(const float* point, size_t stride) {
    UnitLanes lanes;
    for (size_t at = 0; at < plane_count(kind); ++at) {
      lanes.plane[at] = hn::Set(TileTag(), point[at * stride]);
    }
    return lanes;
  }
};

/// sum + the term between a and b, which is never negative and has the same bits for b and a.
template <TermKind kind>
HWY_INLINE TileVector plus_term(TileVector sum, const UnitLanes<kind>& a,
                                const UnitLanes<kind>& b) {
  const TileTag d;
  const auto difference = a.plane[0] - b.plane[0];
  if constexpr (kind == TermKind::absolute) {
    // The multiplier's ports are idle, and the adder's are not.
    return hn::MulAdd(hn::Abs(difference), hn::Set(d, 1), sum);
  } else if constexpr (kind == TermKind::colour) {
    // (p + q) / 2 - a (1 - |p - q|) min(p, q), with a = 1 - gap / (2 near) for a gap up to `near`.
    constexpr float near = 25.0F / 255;
    const auto red = a.plane[1] - b.plane[1];
    const auto green = a.plane[2] - b.plane[2];
    const auto blue = a.plane[3] - b.plane[3];
    const auto gap = hn::Sqrt(hn::MulAdd(red, red, hn::MulAdd(green, green, blue * blue)));
    const auto alike = hn::IfThenElseZero(
        gap <= hn::Set(d, near), hn::NegMulAdd(gap, hn::Set(d, 0.5F / near), hn::Set(d, 1)));
    const auto common = hn::Min(a.plane[0], b.plane[0]);
    const auto mean = hn::MulAdd(hn::Abs(difference), hn::Set(d, 0.5F), common);
    return sum + hn::NegMulAdd(alike, hn::NegMulAdd(hn::Abs(difference), common, common), mean);
  } else {
    return hn::MulAdd(difference, difference, sum);
  }
}

HWY_INLINE TileVector block_distance(TermKind kind, TileVector sum) {
  return kind == TermKind::euclidean ? hn::Sqrt(sum) : sum;
}

}  // namespace chromatex::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
