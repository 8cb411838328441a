#pragma once

#include <span>
#include <vector>

#include "image/image.hpp"

// The way from the values of any number of bands to 8-bit RGB images.
namespace chromatex {

/// The values that become 0 and 255.
struct ValueRange {
  double low = 0;
  double high = 255;
  bool operator==(const ValueRange&) const = default;
};

/// Takes planes of values three at a time as red, green and blue, each scaled by its range and
/// clipped. A pixel that is NaN in any plane is outside in every image.
std::vector<Image> to_triples(std::span<const float> planes, Size size,
                              std::span<const ValueRange> ranges);

/// From the 0.5th to the 99.5th percentile of the values, which must be finite. It is never empty.
ValueRange percentile_range(std::vector<float> values);

/// Windows spread evenly over an image, with about `pixels` pixels in all; or the whole of a
/// smaller image.
std::vector<Rectangle> sample_windows(Size image, size_t pixels);

}  // namespace chromatex
