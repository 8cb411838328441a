#include "features/neutrosophic/stages.hpp"

#include <algorithm>
#include <cmath>

#include "features/neutrosophic/segments.hpp"
#include "image/draw.hpp"
#include "image/resize.hpp"

namespace chromatex {
namespace {

// The truth sets `sources` as red, green and blue.
Image draw_truth(const Truth& truth, const std::array<int, 3>& sources) {
  Image panel(truth.size, truth.size);
  for (size_t i = 0; i < truth.pixels(); ++i) {
    for (size_t c = 0; c < 3; ++c) {
      panel.rgb[3 * i + c] = std::lround(255 * truth.planes[sources[c]][i]);
    }
  }
  return panel;
}

Image draw_labels(const Truth& truth, int segments) {
  const auto palette = viridis_colours(segments);
  const AlignedVector<uint8_t> labels = find_segments(truth, segments);
  Image panel(truth.size, truth.size);
  for (size_t i = 0; i < labels.size(); ++i)
    std::ranges::copy(palette[labels[i]], &panel.rgb[3 * i]);
  return panel;
}

}  // namespace

Image draw_stages(const ImageView& image, const NeutrosophicOptions& options) {
  validate(options);
  Truth truth;
  neutrosophic_transform(image, options, truth);
  const std::array<CaptionedImage, 6> panels = {{
      {"input", resize(image, options.size, options.size)},
      {"T_R", draw_truth(truth, {0, 0, 0})},
      {"T_G", draw_truth(truth, {1, 1, 1})},
      {"T_B", draw_truth(truth, {2, 2, 2})},
      {"T_RGB", draw_truth(truth, {0, 1, 2})},
      {"segments", draw_labels(truth, options.segments)},
  }};
  return draw_captioned_row(panels, std::max(options.size, 128));  // 128 pixels fit a caption
}

Image draw_segments(const ImageView& image, const NeutrosophicOptions& options) {
  validate(options);
  Truth truth;
  neutrosophic_transform(image, options, truth);
  return draw_labels(truth, options.segments);
}

}  // namespace chromatex
