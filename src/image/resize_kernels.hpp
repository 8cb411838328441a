#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace chromatex::resizing {

/// The old pixels, along one axis, that a new pixel covers. The weights are whole numbers.
struct Cover {
  int first = 0;
  int last = 0;
  double first_weight = 0;
  double last_weight = 0;  // 0 if last == first
  double inner_weight = 0;
  bool operator==(const Cover&) const = default;
};

/// `sums` and `scratch` need this many elements after their last.
constexpr size_t slack = 1;

/// The weighted sum of the covered rows of `bytes` bytes, which lie `stride` bytes apart.
void sum_rows(const uint8_t* image, size_t stride, size_t bytes, const Cover& cover, int32_t* sums);

/// One row of the new image, from the result of sum_rows(). `total` is a pixel's whole weight.
void average_columns(const int32_t* sums, std::span<const Cover> covers, double total,
                     double* scratch, uint8_t* rgb);

}  // namespace chromatex::resizing
