#include "image/bands.hpp"

#include <algorithm>
#include <cmath>

namespace chromatex {

std::vector<Image> to_triples(std::span<const float> planes, Size size,
                              std::span<const ValueRange> ranges) {
  const size_t count = size.pixels();
  std::vector<Image> triples;
  bool has_gaps = false;
  for (size_t band = 0; band < ranges.size(); ++band) {
    if (band % 3 == 0) triples.emplace_back(size.width, size.height);
    const float* const values = &planes[band * count];
    uint8_t* const bytes = &triples.back().rgb[band % 3];
    const double low = ranges[band].low, width = ranges[band].high - low;
    for (size_t pixel = 0; pixel < count; ++pixel) {
      const double level = (values[pixel] - low) * 255 / width + 0.5;
      bytes[3 * pixel] = uint8_t(level > 0 ? std::min(level, 255.0) : 0);
      has_gaps |= std::isnan(level);
    }
  }
  for (size_t k = 0; has_gaps && k < planes.size(); ++k) {
    if (!std::isnan(planes[k])) continue;
    for (Image& triple : triples) triple.leave_out(k % count);
  }
  return triples;
}

ValueRange percentile_range(std::vector<float> values) {
  if (values.empty()) return {};
  std::ranges::sort(values);
  // This interpolates between neighbours, as NumPy does.
  const auto quantile = [&](double share) {
    const double place = share * double(values.size() - 1);
    const auto below = size_t(place);
    return std::lerp(double{values[below]}, double{values[std::min(below + 1, values.size() - 1)]},
                     place - double(below));
  };
  ValueRange range{quantile(0.005), quantile(0.995)};
  if (range.low == range.high) range = {values.front(), values.back()};
  if (range.low == range.high) range.high += std::max(1.0, std::abs(range.low));
  return range;
}

std::vector<Rectangle> sample_windows(Size image, size_t pixels) {
  if (image.pixels() <= pixels) return {{0, 0, image.width, image.height}};
  // Each window costs the decoding of a block, so there are at most 16 x 16.
  const int side = std::max(64, int(std::sqrt(double(pixels)) / 16));
  const int count = std::max(2, int(std::sqrt(double(pixels))) / side);
  const int width = std::min(side, image.width), height = std::min(side, image.height);
  const auto centred = [&](int k, int length, int whole) {
    return std::clamp(int(int64_t{whole} * (2 * k + 1) / (2 * count)) - length / 2, 0,
                      whole - length);
  };
  std::vector<Rectangle> windows;
  for (int k = 0; k < count * count; ++k) {
    windows.push_back({centred(k % count, width, image.width),
                       centred(k / count, height, image.height), width, height});
  }
  return windows;
}

}  // namespace chromatex
