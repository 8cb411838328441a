#include "models/kernel/gaussian.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "models/kernel/gaussian_kernels.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace chromatex::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// exp(-x) = exp(-x / 256)^256, and a short Taylor series gives the inner factor.
template <class Tag>
HWY_INLINE void apply_to_vector(Tag tag, double* values) {
  const auto y = hn::Min(hn::LoadU(tag, values) * hn::Set(tag, 0.075 / 256), hn::Set(tag, 0.25));
  auto power = hn::Set(tag, 1.0 / 24);
  for (double coefficient : {1.0 / 6, 0.5, 1.0, 1.0}) power = hn::Set(tag, coefficient) - y * power;
  for (int squaring = 0; squaring < 8; ++squaring) power = power * power;
  hn::StoreU(power + power, tag, values);
}

}  // namespace

void apply_gaussian_kernel(std::span<double> values) {
  const hn::ScalableTag<double> tag;
  size_t k = 0;
  for (; k + hn::Lanes(tag) <= values.size(); k += hn::Lanes(tag)) apply_to_vector(tag, &values[k]);
  for (; k < values.size(); ++k) apply_to_vector(hn::CappedTag<double, 1>(), &values[k]);
}

}  // namespace chromatex::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace chromatex {

HWY_EXPORT(apply_gaussian_kernel);

void apply_gaussian_kernel(std::span<double> squared_distances) {
  HWY_DYNAMIC_DISPATCH(apply_gaussian_kernel)(squared_distances);
}

}  // namespace chromatex
#endif
