// The codes themselves are never computed. Each comparison gives a bitmap; a uniform code is one
// that has a single run of ones, so its pixels are (a run starts at bit i) AND (a run ends at bit
// j), and a population count gives its bin. The time is then the same for any picture.
#include "features/lbp/lbp_kernels.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "features/lbp/lbp_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace chromatex::lbp::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

template <class T>
using Line = hn::CappedTag<T, 64 / sizeof(T)>;

// Pixels are counted in batches whose bitmaps are this many vectors long. Under 32, the counts fit
// in byte lanes.
constexpr size_t batch_vectors = 16;
using Bitmaps = uint8_t[8][batch_vectors * 64];

template <class D>
HWY_INLINE void store_bits(D d, hn::Mask<D> mask, uint8_t* bitmap, size_t pixel) {
  if constexpr (hn::MaxLanes(D()) >= 8) {
    hn::StoreMaskBits(d, mask, bitmap + pixel / 8);
  } else {
    uint8_t bits[8];
    hn::StoreMaskBits(d, mask, bits);
    bitmap[pixel / 8] = pixel % 8 == 0 ? bits[0] : bitmap[pixel / 8] | bits[0] << pixel % 8;
  }
}

void split(const uint8_t* rgb, size_t pixels, const std::array<int8_t*, 3>& channels) {
  const Line<uint8_t> d;
  const Line<int8_t> signed_bytes;
  const auto [reds, greens, blues] = channels;
  const auto half = hn::Set(d, 128);
  for (size_t i = 0; i < pixels; i += hn::Lanes(d)) {
    hn::Vec<decltype(d)> r, g, b;
    hn::LoadInterleaved3(d, rgb + 3 * i, r, g, b);
    hn::StoreU(hn::BitCast(signed_bytes, hn::Xor(r, half)), signed_bytes, reds + i);
    hn::StoreU(hn::BitCast(signed_bytes, hn::Xor(g, half)), signed_bytes, greens + i);
    hn::StoreU(hn::BitCast(signed_bytes, hn::Xor(b, half)), signed_bytes, blues + i);
  }
}

void mix(const std::array<int8_t*, 3>& channels, const std::array<int, 3>& weights, size_t pixels,
         int16_t* plane) {
  const Line<int16_t> d;
  const hn::Rebind<int8_t, decltype(d)> bytes;
  const auto [reds, greens, blues] = channels;
  const auto red_weight = hn::Set(d, weights[0]);
  const auto green_weight = hn::Set(d, weights[1]);
  const auto blue_weight = hn::Set(d, weights[2]);
  for (size_t i = 0; i < pixels; i += hn::Lanes(d)) {
    const auto r = hn::Mul(hn::PromoteTo(d, hn::LoadU(bytes, reds + i)), red_weight);
    const auto g = hn::Mul(hn::PromoteTo(d, hn::LoadU(bytes, greens + i)), green_weight);
    const auto b = hn::Mul(hn::PromoteTo(d, hn::LoadU(bytes, blues + i)), blue_weight);
    hn::StoreU(hn::Add(hn::Add(r, g), b), d, plane + i);
  }
}

void drop(const uint8_t* mask, const Offsets& offsets, size_t pixels, uint8_t* counted) {
  const Line<uint8_t> d;
  for (size_t begin = 0; begin < pixels; begin += pixel_step) {
    uint8_t kept[pixel_step / 8 + 8] = {};
    for (size_t i = 0; i < pixel_step; i += hn::Lanes(d)) {
      const uint8_t* centre = mask + begin + i;
      auto inside = hn::LoadU(d, centre);
      for (ptrdiff_t offset : offsets) inside = hn::And(inside, hn::LoadU(d, centre + offset));
      store_bits(d, hn::Ne(inside, hn::Zero(d)), kept, i);
    }
    for (size_t i = 0; i < pixel_step / 8; ++i) counted[begin / 8 + i] &= kept[i];
  }
}

// Marks the zeros of the codes: neighbours under the centre.
template <class T>
HWY_INLINE void compare(const T* plane, Offsets offsets, size_t pixels, Bitmaps& zeros) {
  const Line<T> d;
  for (size_t i = 0; i < pixels; i += hn::Lanes(d)) {
    const auto centre = hn::LoadU(d, plane + i);
    HWY_UNROLL(8)
    for (size_t bit = 0; bit < 8; ++bit) {
      store_bits(d, hn::Lt(hn::LoadU(d, plane + i + offsets[bit]), centre), zeros[bit], i);
    }
  }
}

// Adds a batch to `totals`, which has a vector of partial sums for each cell of RunCounts.
void count_batch(const Bitmaps& zeros, const uint8_t* counted, size_t bytes,
                 uint64_t (&totals)[8][8][8]) {
  const Line<uint8_t> d;
  const Line<uint64_t> wide;
  const auto add = [&](auto counts, uint64_t* total) HWY_ATTR {
    hn::Store(hn::Add(hn::Load(wide, total), hn::SumsOf8(counts)), wide, total);
  };
  alignas(64) Bitmaps starts;
  alignas(64) Bitmaps ends;
  auto all_ones = hn::Zero(d);
  auto no_ones = hn::Zero(d);
  for (size_t i = 0; i < bytes; i += hn::Lanes(d)) {
    auto one_run = hn::Zero(d);  // or more
    auto two_runs = hn::Zero(d);
    HWY_UNROLL(8)
    for (size_t bit = 0; bit < 8; ++bit) {
      const auto start =
          hn::AndNot(hn::Load(d, zeros[bit] + i), hn::Load(d, zeros[(bit + 7) % 8] + i));
      two_runs = hn::OrAnd(two_runs, one_run, start);
      one_run = hn::Or(one_run, start);
    }
    const auto uniform = hn::AndNot(two_runs, hn::LoadU(d, counted + i));
    HWY_UNROLL(8)
    for (size_t bit = 0; bit < 8; ++bit) {
      const auto one = hn::AndNot(hn::Load(d, zeros[bit] + i), uniform);
      hn::Store(hn::And(one, hn::Load(d, zeros[(bit + 7) % 8] + i)), d, starts[bit] + i);
      hn::Store(hn::And(one, hn::Load(d, zeros[(bit + 1) % 8] + i)), d, ends[bit] + i);
    }
    const auto level = hn::AndNot(one_run, uniform);
    const auto zero = hn::Load(d, zeros[0] + i);
    all_ones = hn::Add(all_ones, hn::PopulationCount(hn::AndNot(zero, level)));
    no_ones = hn::Add(no_ones, hn::PopulationCount(hn::And(zero, level)));
  }
  add(all_ones, totals[0][7]);
  add(no_ones, totals[1][0]);

  for (size_t first = 0; first < 8; ++first) {
    hn::Vec<decltype(d)> runs[7];
    for (auto& count : runs) count = hn::Zero(d);
    for (size_t i = 0; i < bytes; i += hn::Lanes(d)) {
      const auto start = hn::Load(d, starts[first] + i);
      HWY_UNROLL(7)
      for (size_t k = 0; k < 7; ++k) {
        runs[k] += hn::PopulationCount(hn::And(start, hn::Load(d, ends[(first + k) % 8] + i)));
      }
    }
    for (size_t k = 0; k < 7; ++k) add(runs[k], totals[first][(first + k) % 8]);
  }
}

template <class T>
RunCounts count(const T* plane, const Offsets& offsets, size_t pixels, const uint8_t* counted) {
  const Line<uint64_t> wide;
  const size_t batch = batch_vectors * 8 * hn::Lanes(Line<uint8_t>());
  alignas(64) uint64_t totals[8][8][8] = {};
  alignas(64) Bitmaps zeros;
  for (size_t begin = 0; begin < pixels; begin += batch) {
    const size_t size = std::min(batch, hwy::RoundUpTo(pixels - begin, pixel_step));
    compare(plane + begin, offsets, size, zeros);
    count_batch(zeros, counted + begin / 8, size / 8, totals);
  }
  RunCounts counts;
  for (size_t first = 0; first < 8; ++first) {
    for (size_t last = 0; last < 8; ++last) {
      counts[first][last] = hn::GetLane(hn::SumOfLanes(wide, hn::Load(wide, totals[first][last])));
    }
  }
  return counts;
}

RunCounts count_bytes(const int8_t* plane, const Offsets& offsets, size_t pixels,
                      const uint8_t* counted) {
  return count(plane, offsets, pixels, counted);
}

RunCounts count_words(const int16_t* plane, const Offsets& offsets, size_t pixels,
                      const uint8_t* counted) {
  return count(plane, offsets, pixels, counted);
}

}  // namespace chromatex::lbp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace chromatex::lbp {

HWY_EXPORT(split);
HWY_EXPORT(mix);
HWY_EXPORT(drop);
HWY_EXPORT(count_bytes);
HWY_EXPORT(count_words);

void split_channels(const uint8_t* rgb, size_t pixels, const std::array<int8_t*, 3>& channels) {
  HWY_DYNAMIC_DISPATCH(split)(rgb, pixels, channels);
}

void mix_channels(const std::array<int8_t*, 3>& channels, const std::array<int, 3>& weights,
                  size_t pixels, int16_t* plane) {
  HWY_DYNAMIC_DISPATCH(mix)(channels, weights, pixels, plane);
}

void drop_masked(const uint8_t* mask, const Offsets& offsets, size_t pixels, uint8_t* counted) {
  HWY_DYNAMIC_DISPATCH(drop)(mask, offsets, pixels, counted);
}

RunCounts count_runs(const int8_t* plane, const Offsets& offsets, size_t pixels,
                     const uint8_t* counted) {
  return HWY_DYNAMIC_DISPATCH(count_bytes)(plane, offsets, pixels, counted);
}

RunCounts count_runs(const int16_t* plane, const Offsets& offsets, size_t pixels,
                     const uint8_t* counted) {
  return HWY_DYNAMIC_DISPATCH(count_words)(plane, offsets, pixels, counted);
}

}  // namespace chromatex::lbp
#endif
