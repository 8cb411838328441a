#include "image/tissue.hpp"

#include <algorithm>
#include <opencv2/imgproc.hpp>

namespace chromatex {
namespace {

// Otsu's method always splits, even a slide that is all glass or all tissue. These bounds on the
// threshold, out of 255, lie above the noise of glass and below pale stroma.
constexpr double least_threshold = 13;
constexpr double most_threshold = 30;

/// Stains are pink, purple, brown or a greyish blue. Markers are black, green or a pure blue.
bool is_pen_or_border(int red, int green, int blue) {
  const bool black = std::max({red, green, blue}) < 50;
  const bool green_ink = green > red + 25 && green + 10 > blue;
  const bool blue_ink = blue > red + 100 && green + 10 >= red;
  return black || green_ink || blue_ink;
}

}  // namespace

std::vector<uint8_t> find_tissue(const Image& thumbnail) {
  std::vector<uint8_t> saturation(thumbnail.rgb.size() / 3), candidates;
  for (size_t pixel = 0; pixel < saturation.size(); ++pixel) {
    const uint8_t* rgb = &thumbnail.rgb[3 * pixel];
    const bool outside = !thumbnail.mask.empty() && thumbnail.mask[pixel] == 0;
    if (outside || is_pen_or_border(rgb[0], rgb[1], rgb[2])) continue;
    const auto [least, most] = std::minmax({rgb[0], rgb[1], rgb[2]});
    saturation[pixel] = 255 * (most - least) / most;
    candidates.push_back(saturation[pixel]);
  }
  if (candidates.empty()) return saturation;
  const double otsu = cv::threshold(candidates, candidates, 0, 255, cv::THRESH_OTSU);
  const double threshold = std::clamp(otsu, least_threshold, most_threshold);
  for (uint8_t& value : saturation) value = value > threshold ? 255 : 0;
  return saturation;
}

}  // namespace chromatex
