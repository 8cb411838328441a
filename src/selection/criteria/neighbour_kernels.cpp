#include "selection/criteria/neighbour_kernels.hpp"

#include <algorithm>
#include <bit>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "selection/criteria/neighbour_kernels.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h comes first.
#include "models/block_kernels-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace chromatex::HWY_NAMESPACE {

// Distances are not negative, so their bits compare as integers.
using KeyTag = hn::RebindToSigned<TileTag>;
using Keys = hn::Vec<KeyTag>;
constexpr size_t width = hn::MaxLanes(TileTag());
constexpr float infinity = std::numeric_limits<float>::infinity();
constexpr int32_t far = std::bit_cast<int32_t>(infinity);

void mark_own_groups(const NeighbourRows& rows, size_t real_rows, size_t first_query,
                     size_t first_row, float* out) {
  const KeyTag d;
  const Keys groups = hn::LoadU(d, rows.groups + first_query);
  for (size_t row = first_row; row < real_rows; ++row) {
    const Keys keys = hn::IfThenElseZero(groups == hn::Set(d, rows.groups[row]), hn::Set(d, far));
    hn::Store(hn::BitCast(TileTag(), keys), TileTag(), out + row * width);
  }
  std::fill(out + real_rows * width, out + rows.count * width, infinity);
}

/// Empties each lane's sorted list of least keys. No key enters the list of a lane that is no
/// query.
HWY_INLINE Keys clear_nearest(const NeighbourRows& rows, const NeighbourTile& tile) {
  const KeyTag d;
  const Keys empty = hn::IfThenElse(hn::LoadU(d, rows.counted + tile.first_query) > hn::Zero(d),
                                    hn::Set(d, far - 1), hn::Set(d, -1));
  for (size_t at = 0; at < rows.depth; ++at) hn::Store(empty, d, tile.nearest + at * width);
  return empty;
}

/// Merges kept[begin .. end) into the lists, four keys to a sweep. Returns the lists' last keys.
HWY_INLINE Keys merge_nearest(size_t depth, const NeighbourTile& tile, size_t begin, size_t end) {
  const KeyTag d;
  const int32_t* kept = tile.kept;
  int32_t* nearest = tile.nearest;
  for (size_t first = begin; first < end; first += 4) {
    Keys keys[4], before[4];
    for (size_t k = 0; k < 4; ++k) {
      keys[k] = first + k < end ? hn::Load(d, kept + (first + k) * width) : hn::Set(d, far);
      before[k] = hn::Set(d, -1);
    }
    // Inserting a key turns element i into max(element i - 1, min(element i, key)).
    for (size_t at = 0; at < depth; ++at) {
      Keys element = hn::Load(d, nearest + at * width);
      for (size_t k = 0; k < 4; ++k) {
        const Keys inserted = hn::Max(before[k], hn::Min(element, keys[k]));
        before[k] = element;
        element = inserted;
      }
      hn::Store(element, d, nearest + at * width);
    }
  }
  return hn::Load(d, nearest + (depth - 1) * width);
}

/// Visits rows until none that is left can be among the nearest, and keeps those that could be when
/// they were visited. Returns how many it kept.
template <TermKind kind, bool with_unit>
size_t visit_rows(const NeighbourRows& rows, NeighbourTile tile, TrialDistance trial) {
  const TileTag d;
  const size_t stride = rows.count;
  const size_t depth = rows.depth;
  UnitLanes<kind> queries{};
  if (with_unit) queries = UnitLanes<kind>::consecutive(trial.unit + tile.first_query, stride);
  Keys last = clear_nearest(rows, tile);
  size_t kept = 0;
  for (size_t step = 0; step < stride; step += plane_step) {
    if (trial.shrink > 0) {
      const auto bound = hn::Load(d, tile.bounds + step / plane_step * width);
      if (hn::AllTrue(KeyTag(), hn::BitCast(KeyTag(), bound * hn::Set(d, trial.shrink)) > last))
        break;
    }
    const size_t merged = kept;
    for (size_t at = step; at < step + plane_step; ++at) {
      const int row = tile.order[at];
      auto sum = hn::Load(d, trial.sums + row * width);
      if (with_unit)
        sum = plus_term(sum, queries, UnitLanes<kind>::repeated(trial.unit + row, stride));
      if (kind != TermKind::squared || !with_unit) {
        sum = hn::MulAdd(hn::Set(d, trial.weight), block_distance(kind, sum),
                         hn::Load(d, trial.rest + row * width));
      }
      const Keys keys = hn::BitCast(KeyTag(), sum);
      hn::Store(keys, KeyTag(), tile.kept + kept * width);
      tile.kept_rows[kept] = row;
      kept += hn::AllTrue(KeyTag(), keys > last) ? 0 : 1;
    }
    last = merge_nearest(depth, tile, merged, kept);
  }
  return kept;
}

size_t visit_any_rows(const NeighbourRows& rows, const NeighbourTile& tile,
                      const TrialDistance& trial) {
  using enum TermKind;
  if (trial.unit == nullptr) {
    return trial.kind == euclidean ? visit_rows<euclidean, false>(rows, tile, trial)
                                   : visit_rows<squared, false>(rows, tile, trial);
  }
  if (trial.kind == squared) return visit_rows<squared, true>(rows, tile, trial);
  if (trial.kind == euclidean) return visit_rows<euclidean, true>(rows, tile, trial);
  if (trial.kind == absolute) return visit_rows<absolute, true>(rows, tile, trial);
  return visit_rows<colour, true>(rows, tile, trial);
}

/// Per lane, the kept rows up to the key `last`, and how many of them are hits.
HWY_INLINE void count_up_to(Keys last, const NeighbourRows& rows, const NeighbourTile& tile,
                            size_t kept, Keys& found, Keys& hits) {
  const KeyTag d;
  const Keys labels = hn::LoadU(d, rows.labels + tile.first_query);
  found = hits = hn::Zero(d);
  for (size_t at = 0; at < kept; ++at) {
    const Keys near = hn::IfThenZeroElse(hn::Load(d, tile.kept + at * width) > last, hn::Set(d, 1));
    found = found + near;
    hits = hits + hn::IfThenElseZero(labels == hn::Set(d, rows.labels[tile.kept_rows[at]]), near);
  }
}

int64_t count_tile_hits(const NeighbourRows& rows, const NeighbourTile& tile,
                        const TrialDistance& trial) {
  const KeyTag d;
  const size_t kept = visit_any_rows(rows, tile, trial);
  int32_t* last_keys = tile.nearest + (rows.depth - 1) * width;
  const Keys last = hn::Load(d, last_keys);
  Keys found, hits;
  count_up_to(last, rows, tile, kept, found, hits);
  if (!hn::AllFalse(d, found > hn::Set(d, static_cast<int32_t>(rows.depth)))) {
    // Rows tie for the last place: select again, with their precedence as the key.
    for (size_t at = 0; at < kept; ++at) {
      const Keys keys = hn::Load(d, tile.kept + at * width);
      const Keys tied = hn::Set(d, rows.precedence[tile.kept_rows[at]] + 1);
      hn::Store(
          hn::IfThenElse(keys > last, hn::Set(d, far), hn::IfThenElseZero(keys == last, tied)), d,
          tile.kept + at * width);
    }
    clear_nearest(rows, tile);
    count_up_to(merge_nearest(rows.depth, tile, 0, kept), rows, tile, kept, found, hits);
    hn::Store(last, d, last_keys);
  }
  return hn::GetLane(hn::SumOfLanes(d, hits));
}

void measure_margins(const NeighbourRows& rows, const NeighbourTile& tile, const float* base,
                     uint32_t* out) {
  const TileTag d;
  const Keys keys = hn::Load(KeyTag(), tile.nearest + (rows.depth - 1) * width);
  const auto last = hn::IfThenElse(hn::RebindMask(d, keys < hn::Zero(KeyTag())),
                                   hn::Set(d, -infinity), hn::BitCast(d, keys));
  for (size_t row = 0; row < rows.count; ++row) {
    const float least = hn::GetLane(hn::MinOfLanes(d, hn::Load(d, base + row * width) - last));
    out[row] = std::bit_cast<uint32_t>(std::max(0.0F, least));
  }
}

void measure_bounds(const NeighbourRows& rows, const NeighbourTile& tile, const float* base,
                    float* bounds) {
  const TileTag d;
  auto least = hn::Set(d, infinity);
  for (size_t at = rows.count; at-- > 0;) {
    least = hn::Min(least, hn::Load(d, base + tile.order[at] * width));
    hn::Store(least, d, bounds + at / plane_step * width);
  }
}

}  // namespace chromatex::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace chromatex {

HWY_EXPORT(mark_own_groups);
HWY_EXPORT(count_tile_hits);
HWY_EXPORT(measure_margins);
HWY_EXPORT(measure_bounds);

void exclude_own_groups(const NeighbourRows& rows, size_t real_rows, size_t first_query,
                        size_t first_row, float* out) {
  HWY_DYNAMIC_DISPATCH(mark_own_groups)(rows, real_rows, first_query, first_row, out);
}

int64_t count_hits(const NeighbourRows& rows, const NeighbourTile& tile,
                   const TrialDistance& trial) {
  return HWY_DYNAMIC_DISPATCH(count_tile_hits)(rows, tile, trial);
}

void margins(const NeighbourRows& rows, const NeighbourTile& tile, const float* base,
             uint32_t* out) {
  HWY_DYNAMIC_DISPATCH(measure_margins)(rows, tile, base, out);
}

void bound_steps(const NeighbourRows& rows, const NeighbourTile& tile, const float* base,
                 float* bounds) {
  HWY_DYNAMIC_DISPATCH(measure_bounds)(rows, tile, base, bounds);
}

}  // namespace chromatex
#endif
