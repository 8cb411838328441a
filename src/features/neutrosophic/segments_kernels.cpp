#include "features/neutrosophic/segments_kernels.hpp"

#include <algorithm>
#include <bit>

#include "features/neutrosophic/segments.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "features/neutrosophic/segments_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace chromatex::kmeans::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, 16>;
constexpr Floats d;
constexpr hn::RebindToSigned<Floats> integers;
constexpr hn::Rebind<uint8_t, Floats> bytes;

// Pixels in a batch: it stays in the first-level cache, and its sums fit in 31 bits.
constexpr size_t batch = 1024;

void add(const Truth& truth, const uint8_t* labels, std::span<Moments> moments) {
  const auto total = [](auto sums) HWY_ATTR { return hn::GetLane(hn::SumOfLanes(integers, sums)); };
  for (size_t begin = 0; begin < truth.planes[0].size(); begin += batch) {
    const size_t count = std::min(batch, truth.planes[0].size() - begin);
    alignas(64) int32_t steps[3][batch];
    for (size_t c = 0; c < 3; ++c) {
      const float* values = &truth.planes[c][begin];
      for (size_t i = 0; i < count; i += hn::Lanes(d)) {
        const auto scaled = hn::Mul(hn::Load(d, values + i), hn::Set(d, truth_steps));
        hn::Store(hn::ConvertTo(integers, scaled), integers, steps[c] + i);
      }
    }
    for (size_t label = 0; label < moments.size(); ++label) {
      auto r = hn::Zero(integers), g = r, b = r;
      size_t members = 0;
      for (size_t i = 0; i < count; i += hn::Lanes(d)) {
        const auto member = hn::Eq(hn::PromoteTo(integers, hn::LoadU(bytes, labels + begin + i)),
                                   hn::Set(integers, label));
        members += hn::CountTrue(integers, member);
        r = hn::Add(r, hn::IfThenElseZero(member, hn::Load(integers, steps[0] + i)));
        g = hn::Add(g, hn::IfThenElseZero(member, hn::Load(integers, steps[1] + i)));
        b = hn::Add(b, hn::IfThenElseZero(member, hn::Load(integers, steps[2] + i)));
      }
      moments[label].count += members;
      moments[label].sums[0] += total(r);
      moments[label].sums[1] += total(g);
      moments[label].sums[2] += total(b);
    }
  }
}

HWY_INLINE void find_nearest(std::array<const float*, 3> pixels, size_t count,
                             std::span<const Discriminant> discriminants, int32_t* nearest) {
  const size_t lanes = hn::Lanes(d);
  for (size_t i = 0; i < count; i += 4 * lanes) {
    // Four vectors share the loads of each centre.
    hn::Vec<Floats> least[4];
    hn::Vec<decltype(integers)> winner[4];
    for (size_t v = 0; v < 4; ++v) least[v] = hn::Zero(d), winner[v] = hn::Zero(integers);
    for (int label = 1; const auto& [weights, bias] : discriminants) {
      for (size_t v = 0; v < 4; ++v) {
        const auto term = [&](int c) HWY_ATTR {
          return hn::Load(d, pixels[c] + i + v * lanes) * hn::Set(d, weights[c]);
        };
        const auto excess = (term(0) + term(1)) + (term(2) + hn::Set(d, bias));
        winner[v] = hn::IfThenElse(hn::RebindMask(integers, excess < least[v]),
                                   hn::Set(integers, label), winner[v]);
        least[v] = hn::Min(least[v], excess);
      }
      ++label;
    }
    for (size_t v = 0; v < 4; ++v) hn::Store(winner[v], integers, nearest + i + v * lanes);
  }
}

// Lists the positions where two arrays differ, and returns how many. `positions` needs 4 spare.
HWY_INLINE size_t list_differences(const uint8_t* a, const int32_t* b, size_t count,
                                   uint32_t* positions) {
  size_t found = 0;
  for (size_t begin = 0; begin < count; begin += 64) {
    uint64_t different = 0;
    for (size_t i = 0; i < 64; i += hn::Lanes(d)) {
      uint64_t bits = 0;
      const auto mask = hn::Ne(hn::PromoteTo(integers, hn::LoadU(bytes, a + begin + i)),
                               hn::Load(integers, b + begin + i));
      hn::StoreMaskBits(integers, mask, reinterpret_cast<uint8_t*>(&bits));
      different |= bits << i;
    }
    // Writing four at a time, needed or not, spares a branch that would often mispredict.
    uint32_t* next = positions + found;
    found += hwy::PopCount(different);
    do {
      for (int k = 0; k < 4; ++k, different &= different - 1) {
        *next++ = begin + std::countr_zero(different | uint64_t{1} << 63);
      }
    } while (different != 0);
  }
  return found;
}

void assign(const Truth& truth, std::span<const Discriminant> discriminants, uint8_t* labels,
            std::span<Moments> moments) {
  for (size_t begin = 0; begin < truth.pixels(); begin += batch) {
    const size_t count = std::min(batch, truth.pixels() - begin);
    const std::array<const float*, 3> pixels = {&truth.planes[0][begin], &truth.planes[1][begin],
                                                &truth.planes[2][begin]};
    alignas(64) int32_t nearest[batch];
    uint8_t* current = labels + begin;
    find_nearest(pixels, round_up(count, 64), discriminants, nearest);
    std::copy(current + count, current + round_up(count, 64), nearest + count);  // the padding
    uint32_t moved[batch + 4];
    for (uint32_t at : std::span(moved, list_differences(current, nearest, count, moved))) {
      Moments& from = moments[current[at]];
      Moments& to = moments[nearest[at]];
      current[at] = nearest[at];
      --from.count;
      ++to.count;
      for (size_t c = 0; c < 3; ++c) {
        const auto steps = static_cast<int64_t>(pixels[c][at] * truth_steps);
        from.sums[c] -= steps;
        to.sums[c] += steps;
      }
    }
  }
}

}  // namespace chromatex::kmeans::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace chromatex::kmeans {

HWY_EXPORT(add);
HWY_EXPORT(assign);

void add_moments(const Truth& truth, const uint8_t* labels, std::span<Moments> moments) {
  HWY_DYNAMIC_DISPATCH(add)(truth, labels, moments);
}

void reassign(const Truth& truth, std::span<const Discriminant> discriminants, uint8_t* labels,
              std::span<Moments> moments) {
  HWY_DYNAMIC_DISPATCH(assign)(truth, discriminants, labels, moments);
}

}  // namespace chromatex::kmeans
#endif
