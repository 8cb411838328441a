#include "image/resize_kernels.hpp"

#include <hwy/cache_control.h>

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "image/resize_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace chromatex::resizing::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// Sums whole vectors from `begin` on, and returns where it stopped.
template <class D>
HWY_INLINE size_t sum_vectors(D d, const uint8_t* image, size_t stride, size_t begin, size_t bytes,
                              Cover cover, int32_t* sums) {
  const hn::Rebind<uint8_t, D> narrow;
  size_t x = begin;
  for (; x + hn::Lanes(d) <= bytes; x += hn::Lanes(d)) {
    // The hardware does not follow so many rows at once.
    const size_t ahead = std::min(x + 512, bytes - 1);
    const auto row = [&](int y) HWY_ATTR {
      hwy::Prefetch(image + stride * y + ahead);
      return hn::PromoteTo(d, hn::LoadU(narrow, image + stride * y + x));
    };
    auto inner = hn::Zero(d);
    for (int y = cover.first + 1; y < cover.last; ++y) inner = hn::Add(inner, row(y));
    const auto outer = hn::Add(hn::Mul(row(cover.first), hn::Set(d, cover.first_weight)),
                               hn::Mul(row(cover.last), hn::Set(d, cover.last_weight)));
    hn::StoreU(hn::Add(outer, hn::Mul(inner, hn::Set(d, cover.inner_weight))), d, sums + x);
  }
  return x;
}

void rows(const uint8_t* image, size_t stride, size_t bytes, const Cover& cover, int32_t* sums) {
  const size_t rest = sum_vectors(hn::ScalableTag<int32_t>(), image, stride, 0, bytes, cover, sums);
  sum_vectors(hn::CappedTag<int32_t, 1>(), image, stride, rest, bytes, cover, sums);
}

// Doubles hold every sum exactly. A vector is one pixel; its fourth lane is overwritten by the
// next.
void columns(const int32_t* sums, std::span<const Cover> covers, double total, double* scratch,
             uint8_t* rgb) {
  const hn::CappedTag<double, 4> pixel;
  const hn::Rebind<int32_t, decltype(pixel)> whole;
  double* next = scratch;
  for (const Cover& cover : covers) {
    for (size_t c = 0; c < 3; c += hn::Lanes(pixel)) {
      const auto at = [&](int x) HWY_ATTR {
        return hn::PromoteTo(pixel, hn::LoadU(whole, sums + 3 * x + c));
      };
      auto sum = hn::Add(hn::Mul(at(cover.first), hn::Set(pixel, cover.first_weight)),
                         hn::Mul(at(cover.last), hn::Set(pixel, cover.last_weight)));
      for (int x = cover.first + 1; x < cover.last; ++x) {
        sum = hn::Add(sum, hn::Mul(at(x), hn::Set(pixel, cover.inner_weight)));
      }
      hn::StoreU(sum, pixel, next + c);
    }
    next += 3;
  }

  // The quarter keeps exact halves clear of the reciprocal's rounding.
  const double half = total / 2 + 0.25;
  const double reciprocal = 1 / total;
  const hn::ScalableTag<double> d;
  const hn::Rebind<int32_t, decltype(d)> integers;
  const hn::Rebind<uint8_t, decltype(d)> bytes;
  const size_t count = 3 * covers.size();
  size_t i = 0;
  for (; i + hn::Lanes(d) <= count; i += hn::Lanes(d)) {
    const auto mean =
        hn::Mul(hn::Add(hn::LoadU(d, scratch + i), hn::Set(d, half)), hn::Set(d, reciprocal));
    hn::StoreU(hn::DemoteTo(bytes, hn::DemoteTo(integers, mean)), bytes, rgb + i);
  }
  for (; i < count; ++i) rgb[i] = static_cast<uint8_t>((scratch[i] + half) * reciprocal);
}

}  // namespace chromatex::resizing::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace chromatex::resizing {

HWY_EXPORT(rows);
HWY_EXPORT(columns);

void sum_rows(const uint8_t* image, size_t stride, size_t bytes, const Cover& cover,
              int32_t* sums) {
  HWY_DYNAMIC_DISPATCH(rows)(image, stride, bytes, cover, sums);
}

void average_columns(const int32_t* sums, std::span<const Cover> covers, double total,
                     double* scratch, uint8_t* rgb) {
  HWY_DYNAMIC_DISPATCH(columns)(sums, covers, total, scratch, rgb);
}

}  // namespace chromatex::resizing
#endif
