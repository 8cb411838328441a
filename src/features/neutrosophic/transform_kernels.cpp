// No sum runs across lanes, so every target gives the same bits.
#include "features/neutrosophic/transform_kernels.hpp"

#include <bit>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "features/neutrosophic/transform_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace chromatex::neutrosophic::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, tile_width>;
using Vector = hn::Vec<Floats>;
constexpr Floats d;
constexpr float infinity = std::numeric_limits<float>::infinity();

HWY_INLINE Range range_of_lanes(Vector low, Vector high) {
  return {hn::GetLane(hn::MinOfLanes(d, low)), hn::GetLane(hn::MaxOfLanes(d, high))};
}

HWY_INLINE Vector sum_of(const float* values, size_t step, int count) {
  Vector sum = hn::LoadU(d, values);
  for (int k = 1; k < count; ++k) sum = hn::Add(sum, hn::LoadU(d, values + k * step));
  return sum;
}

HWY_INLINE Range deviations_in_window(Tile tile, int window, float* deviations) {
  const int half = window / 2;
  const Vector area = hn::Set(d, window * window);
  Vector low = hn::Set(d, infinity);
  Vector high = hn::Zero(d);
  alignas(64) float across[tile_height + widest_window - 1][tile_width];
  for (int x = 0; x < tile.width; x += hn::Lanes(d)) {
    const float* corner = tile.values + x - half * (tile.stride + 1);
    for (int y = 0; y < tile.height + window - 1; ++y) {
      hn::Store(sum_of(corner + y * tile.stride, 1, window), d, across[y]);
    }
    const auto inside = hn::FirstN(d, tile.width - x);
    for (int y = 0; y < tile.height; ++y) {
      const Vector own = hn::Mul(area, hn::Load(d, tile.values + y * tile.stride + x));
      const Vector deviation = hn::IfThenElseZero(
          inside, hn::Sub(own, sum_of(&across[0][0] + y * tile_width, tile_width, window)));
      hn::Store(deviation, d, deviations + y * tile_width + x);
      low = hn::IfThenElse(inside, hn::Min(low, hn::Abs(deviation)), low);
      high = hn::Max(high, hn::Abs(deviation));
    }
  }
  return range_of_lanes(low, high);
}

Range tile_deviations(const Tile& tile, int window, float* deviations) {
  // The usual window gets unrolled loops.
  return window == 5 ? deviations_in_window(tile, 5, deviations)
                     : deviations_in_window(tile, window, deviations);
}

Range sum_tile(const Tile& tile, int window, const float* deviations) {
  const Vector area = hn::Set(d, window * window);
  Vector low = hn::Set(d, infinity);
  Vector high = hn::Zero(d);
  for (int x = 0; x < tile.width; x += hn::Lanes(d)) {
    const auto inside = hn::FirstN(d, tile.width - x);
    float* values = tile.values + x;
    for (int y = 0; y < tile.height; ++y, values += tile.stride) {
      const Vector own = hn::Mul(area, hn::Load(d, values));
      const Vector sum = hn::Sub(own, hn::Load(d, deviations + y * tile_width + x));
      hn::Store(hn::IfThenElseZero(inside, sum), d, values);
      low = hn::IfThenElse(inside, hn::Min(low, sum), low);
      high = hn::IfThenElse(inside, hn::Max(high, sum), high);
    }
  }
  return range_of_lanes(low, high);
}

HWY_INLINE Vector enhanced(Vector truth) {
  const Vector one = hn::Set(d, 1);
  const Vector nearer = hn::Min(truth, hn::Sub(one, truth));
  const Vector square = hn::Mul(hn::Add(nearer, nearer), nearer);
  return hn::IfThenElse(hn::Le(truth, hn::Set(d, 0.5F)), square, hn::Sub(one, square));
}

Rectangle revise_tile(const Tile& tile, Revision revision, const PixelChoice& choice, int window,
                      const float* deviations) {
  const Vector per_area = hn::Set(d, 1.0F / (window * window));
  uint32_t columns = 0;  // a bit for each that changed
  uint32_t rows = 0;
  for (int x = 0; x < tile.width; x += hn::Lanes(d)) {
    const auto inside = hn::FirstN(d, tile.width - x);
    float* values = tile.values + x;
    for (int y = 0; y < tile.height; ++y, values += tile.stride) {
      const int at = y * tile_width + x;
      const auto reaches = [&](int c) HWY_ATTR {
        return hn::Ge(hn::Abs(hn::Load(d, choice.deviations[c] + at)),
                      hn::Set(d, choice.thresholds[c]));
      };
      const auto picked = hn::And(inside, hn::Or(hn::Or(reaches(0), reaches(1)), reaches(2)));
      const Vector old = hn::Load(d, values);
      const Vector revised =
          revision == Revision::alpha_mean
              ? hn::Clamp(hn::Sub(old, hn::Mul(hn::Load(d, deviations + at), per_area)),
                          hn::Zero(d), hn::Set(d, 1))
              : enhanced(old);
      hn::Store(hn::IfThenElse(picked, revised, old), d, values);
      uint8_t bits[8] = {};
      hn::StoreMaskBits(d, hn::And(picked, hn::Ne(revised, old)), bits);
      const uint32_t changed = bits[0] | bits[1] << 8;
      columns |= changed << x;
      rows |= uint32_t{changed != 0} << y;
    }
  }
  if (rows == 0) return {};
  const int x = std::countr_zero(columns);
  const int y = std::countr_zero(rows);
  return {x, y, int(std::bit_width(columns)) - x, int(std::bit_width(rows)) - y};
}

Range join(const float* lows, const float* highs, size_t count) {
  Vector low = hn::Load(d, lows);
  Vector high = hn::Load(d, highs);
  for (size_t i = 0; i < count; i += hn::Lanes(d)) {
    low = hn::Min(low, hn::Load(d, lows + i));
    high = hn::Max(high, hn::Load(d, highs + i));
  }
  return range_of_lanes(low, high);
}

std::array<uint32_t, 256> count(const std::array<const float*, 3>& deviations,
                                const std::array<float, 3>& lows,
                                const std::array<float, 3>& scales, size_t tiles) {
  const hn::RebindToUnsigned<Floats> bits;
  // From 256 to 511, a float's whole part less 256 is the top byte of its fraction. Taking that is
  // quicker than Highway's conversion, which guards against overflow.
  std::array<float, 3> offsets;
  for (size_t c = 0; c < 3; ++c) offsets[c] = 256 - lows[c] * scales[c];
  const auto find_bins = [&](size_t tile, uint32_t* bins) HWY_ATTR {
    for (size_t i = 0; i < tile_pixels; i += hn::Lanes(d)) {
      const auto indeterminacy = [&](int c) HWY_ATTR {
        const Vector size = hn::Abs(hn::Load(d, deviations[c] + tile * tile_pixels + i));
        return hn::Add(hn::Mul(size, hn::Set(d, scales[c])), hn::Set(d, offsets[c]));
      };
      const Vector most = hn::Max(hn::Max(indeterminacy(0), indeterminacy(1)), indeterminacy(2));
      const auto fraction = hn::BitCast(bits, hn::Clamp(most, hn::Set(d, 256), hn::Set(d, 511)));
      hn::Store(hn::And(hn::ShiftRight<15>(fraction), hn::Set(bits, 255)), bits, bins + i);
    }
  };

  // Neighbours often share a bin. In separate tables they need not wait for each other, and the
  // spare entries keep the tables from lying 4 KB apart.
  constexpr int tables = 8;
  uint32_t counts[tables][256 + 16] = {};
  // Finding the bins a tile ahead lets the vector and the scalar work overlap.
  alignas(64) uint32_t bins[2][tile_pixels];
  find_bins(0, bins[0]);
  for (size_t tile = 0; tile < tiles; ++tile) {
    if (tile + 1 < tiles) find_bins(tile + 1, bins[(tile + 1) % 2]);
    for (size_t i = 0; i < tile_pixels; i += tables) {
      for (int table = 0; table < tables; ++table) ++counts[table][bins[tile % 2][i + table]];
    }
  }
  std::array<uint32_t, 256> totals{};
  for (const auto& table : counts) {
    for (size_t bin = 0; bin < totals.size(); ++bin) totals[bin] += table[bin];
  }
  return totals;
}

void split(const uint8_t* rgb, size_t pixels, const std::array<float*, 3>& rows) {
  const hn::Rebind<uint8_t, Floats> bytes;
  const hn::RebindToSigned<Floats> integers;
  const auto [reds, greens, blues] = rows;
  size_t x = 0;
  for (; x + hn::Lanes(d) <= pixels; x += hn::Lanes(d)) {
    hn::Vec<decltype(bytes)> r, g, b;
    hn::LoadInterleaved3(bytes, rgb + 3 * x, r, g, b);
    hn::Store(hn::ConvertTo(d, hn::PromoteTo(integers, r)), d, reds + x);
    hn::Store(hn::ConvertTo(d, hn::PromoteTo(integers, g)), d, greens + x);
    hn::Store(hn::ConvertTo(d, hn::PromoteTo(integers, b)), d, blues + x);
  }
  for (; x < pixels; ++x) {
    for (size_t c = 0; c < 3; ++c) rows[c][x] = rgb[3 * x + c];
  }
}

}  // namespace chromatex::neutrosophic::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace chromatex::neutrosophic {

HWY_EXPORT(tile_deviations);
HWY_EXPORT(sum_tile);
HWY_EXPORT(revise_tile);
HWY_EXPORT(join);
HWY_EXPORT(count);
HWY_EXPORT(split);

Range measure_deviations(const Tile& tile, int window, float* deviations) {
  return HWY_DYNAMIC_DISPATCH(tile_deviations)(tile, window, deviations);
}

Range replace_by_sums(const Tile& tile, int window, const float* deviations) {
  return HWY_DYNAMIC_DISPATCH(sum_tile)(tile, window, deviations);
}

Rectangle revise(const Tile& tile, Revision revision, const PixelChoice& choice, int window,
                 const float* deviations) {
  return HWY_DYNAMIC_DISPATCH(revise_tile)(tile, revision, choice, window, deviations);
}

Range joint_range(const float* lows, const float* highs, size_t count) {
  return HWY_DYNAMIC_DISPATCH(join)(lows, highs, count);
}

std::array<uint32_t, 256> indeterminacy_histogram(const std::array<const float*, 3>& deviations,
                                                  const std::array<float, 3>& lows,
                                                  const std::array<float, 3>& scales,
                                                  size_t tiles) {
  return HWY_DYNAMIC_DISPATCH(count)(deviations, lows, scales, tiles);
}

void split_row(const uint8_t* rgb, size_t pixels, const std::array<float*, 3>& rows) {
  HWY_DYNAMIC_DISPATCH(split)(rgb, pixels, rows);
}

}  // namespace chromatex::neutrosophic
#endif
