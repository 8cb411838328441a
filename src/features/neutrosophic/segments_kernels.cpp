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

void bin(const Truth& truth, uint16_t* bins) {
  const hn::Rebind<uint16_t, Floats> words;
  const float* r = truth.planes[0].data();
  const float* g = truth.planes[1].data();
  const float* b = truth.planes[2].data();
  for (size_t i = 0, end = truth.planes[0].size(); i < end; i += hn::Lanes(d)) {
    const auto sum = hn::Add(hn::Add(hn::Load(d, r + i), hn::Load(d, g + i)), hn::Load(d, b + i));
    const auto level = hn::ConvertTo(integers, hn::Mul(sum, hn::Set(d, 1024)));
    hn::StoreU(hn::DemoteTo(words, level), words, bins + i);
  }
}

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

HWY_INLINE void find_nearest(const std::array<const float*, 3>& pixels, size_t count,
                             std::span<const Rival> rivals, int32_t* nearest) {
  const size_t lanes = hn::Lanes(d);
  const float* r = pixels[0];
  const float* g = pixels[1];
  const float* b = pixels[2];
  for (size_t i = 0; i < count; i += 4 * lanes) {
    // Four vectors share the loads of each centre.
    auto least0 = hn::Zero(d), least1 = least0, least2 = least0, least3 = least0;
    auto label = hn::Zero(integers), label0 = label, label1 = label, label2 = label, label3 = label;
    for (const Rival& rival : rivals) {
      label = hn::Add(label, hn::Set(integers, 1));
      const auto challenge = [&](size_t at, auto& least, auto& winner) HWY_ATTR {
        const auto term = [&](const float* plane, int c) HWY_ATTR {
          return hn::Mul(hn::Load(d, plane + at), hn::Set(d, rival.weights[c]));
        };
        const auto excess =
            hn::Add(hn::Add(term(r, 0), term(g, 1)), hn::Add(term(b, 2), hn::Set(d, rival.bias)));
        winner = hn::IfThenElse(hn::RebindMask(integers, hn::Lt(excess, least)), label, winner);
        least = hn::Min(least, excess);
      };
      challenge(i, least0, label0);
      challenge(i + lanes, least1, label1);
      challenge(i + 2 * lanes, least2, label2);
      challenge(i + 3 * lanes, least3, label3);
    }
    hn::Store(label0, integers, nearest + i);
    hn::Store(label1, integers, nearest + i + lanes);
    hn::Store(label2, integers, nearest + i + 2 * lanes);
    hn::Store(label3, integers, nearest + i + 3 * lanes);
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
    // Four at a time, needed or not, spares a branch that no predictor could learn.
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

void assign(const Truth& truth, std::span<const Rival> rivals, uint8_t* labels,
            std::span<Moments> moments) {
  for (size_t begin = 0; begin < truth.pixels(); begin += batch) {
    const size_t count = std::min(batch, truth.pixels() - begin);
    const std::array<const float*, 3> pixels = {&truth.planes[0][begin], &truth.planes[1][begin],
                                                &truth.planes[2][begin]};
    alignas(64) int32_t nearest[batch];
    uint8_t* current = labels + begin;
    find_nearest(pixels, round_up(count, 64), rivals, nearest);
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

HWY_EXPORT(bin);
HWY_EXPORT(add);
HWY_EXPORT(assign);

void bin_brightness(const Truth& truth, uint16_t* bins) { HWY_DYNAMIC_DISPATCH(bin)(truth, bins); }

void add_moments(const Truth& truth, const uint8_t* labels, std::span<Moments> moments) {
  HWY_DYNAMIC_DISPATCH(add)(truth, labels, moments);
}

void reassign(const Truth& truth, std::span<const Rival> rivals, uint8_t* labels,
              std::span<Moments> moments) {
  HWY_DYNAMIC_DISPATCH(assign)(truth, rivals, labels, moments);
}

}  // namespace chromatex::kmeans
#endif
