#include "models/block_kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "models/block_kernels.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h comes first.
#include "models/block_kernels-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace chromatex::HWY_NAMESPACE {

size_t lanes_in_tile() { return hn::Lanes(TileTag()); }

template <TermKind kind>
void sum_terms_of(std::span<const float* const> units, TileSpan span, const float* start,
                  float* out) {
  const TileTag d;
  constexpr size_t together = kind == TermKind::colour ? 4 : 8;
  for (size_t row = span.begin; row < span.end; row += together) {
    const size_t at = (row - span.begin) * hn::Lanes(d);
    TileVector sums[together];
    for (size_t r = 0; r < together; ++r) {
      sums[r] = start != nullptr ? hn::LoadU(d, start + at + r * hn::Lanes(d)) : hn::Zero(d);
    }
    for (const float* unit : units) {
      const auto lanes = UnitLanes<kind>::consecutive(unit + span.first_lane, span.stride);
      for (size_t r = 0; r < together; ++r) {
        if (kind == TermKind::colour && unit[row + r] == 0) {
          // Many cells are empty, and then the centroids do not matter.
          sums[r] = sums[r] + lanes.plane[0] * hn::Set(d, 0.5F);
          continue;
        }
        sums[r] = plus_term(sums[r], lanes, UnitLanes<kind>::repeated(unit + row + r, span.stride));
      }
    }
    for (size_t r = 0; r < together; ++r) hn::StoreU(sums[r], d, out + at + r * hn::Lanes(d));
  }
}

void sum_terms(TermKind kind, std::span<const float* const> units, const TileSpan& span,
               const float* start, float* out) {
  if (kind == TermKind::colour) return sum_terms_of<TermKind::colour>(units, span, start, out);
  if (kind == TermKind::absolute) return sum_terms_of<TermKind::absolute>(units, span, start, out);
  sum_terms_of<TermKind::squared>(units, span, start, out);
}

void weigh_block(TermKind kind, float weight, const float* sums, size_t count, const float* start,
                 float* out) {
  const TileTag d;
  for (size_t at = 0; at < count; at += hn::Lanes(d)) {
    const auto distance = block_distance(kind, hn::LoadU(d, sums + at));
    hn::StoreU(hn::MulAdd(hn::Set(d, weight), distance, hn::LoadU(d, start + at)), d, out + at);
  }
}

template <TermKind kind>
void match_pairs_of(const float* left, const float* right, size_t count, float* out) {
  const TileTag d;
  for (size_t at = 0; at < count; at += hn::Lanes(d)) {
    hn::StoreU(plus_term(hn::Zero(d), UnitLanes<kind>::consecutive(left + at, count),
                         UnitLanes<kind>::consecutive(right + at, count)),
               d, out + at);
  }
}

void match_pairs(TermKind kind, const float* left, const float* right, size_t count, float* out) {
  if (kind == TermKind::colour) return match_pairs_of<TermKind::colour>(left, right, count, out);
  if (kind == TermKind::absolute)
    return match_pairs_of<TermKind::absolute>(left, right, count, out);
  match_pairs_of<TermKind::squared>(left, right, count, out);
}

double sum_pair_distances(TermKind kind, std::span<const float* const> terms, size_t count) {
  const TileTag d;
  // Every target keeps plane_step running sums, and adds them up by halves.
  float totals[plane_step] = {};
  for (size_t at = 0; at < count; at += hn::Lanes(d)) {
    auto sum = hn::Zero(d);
    for (const float* term : terms) sum = sum + hn::LoadU(d, term + at);
    float* total = totals + at % plane_step;
    hn::StoreU(hn::LoadU(d, total) + block_distance(kind, sum), d, total);
  }
  for (size_t half = plane_step / 2; half > 0; half /= 2) {
    for (size_t at = 0; at < half; ++at) totals[at] += totals[at + half];
  }
  return totals[0];
}

}  // namespace chromatex::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace chromatex {

HWY_EXPORT(lanes_in_tile);
HWY_EXPORT(sum_terms);
HWY_EXPORT(weigh_block);
HWY_EXPORT(match_pairs);
HWY_EXPORT(sum_pair_distances);

size_t tile_width() { return HWY_DYNAMIC_DISPATCH(lanes_in_tile)(); }

void add_terms(TermKind kind, std::span<const float* const> units, const TileSpan& span,
               const float* start, float* out) {
  HWY_DYNAMIC_DISPATCH(sum_terms)(kind, units, span, start, out);
}

void add_block(TermKind kind, float weight, const float* sums, size_t count, const float* start,
               float* out) {
  HWY_DYNAMIC_DISPATCH(weigh_block)(kind, weight, sums, count, start, out);
}

void pair_terms(TermKind kind, const float* left, const float* right, size_t count, float* out) {
  HWY_DYNAMIC_DISPATCH(match_pairs)(kind, left, right, count, out);
}

double sum_of_distances(TermKind kind, std::span<const float* const> terms, size_t count) {
  return HWY_DYNAMIC_DISPATCH(sum_pair_distances)(kind, terms, count);
}

}  // namespace chromatex
#endif
