#include "features/neutrosophic/stages.hpp"

#include <algorithm>
#include <cmath>
#include <opencv2/imgproc.hpp>
#include <utility>

#include "features/neutrosophic/segments.hpp"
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

// In viridis, whose lightness rises steadily under every kind of colour blindness.
Image draw_labels(const Truth& truth, int segments) {
  cv::Mat levels(1, segments, CV_8UC1);
  for (int k = 0; k < segments; ++k) levels.at<uint8_t>(k) = 255 * k / std::max(segments - 1, 1);
  cv::Mat palette;
  cv::applyColorMap(levels, palette, cv::COLORMAP_VIRIDIS);
  const AlignedVector<uint8_t> labels = find_segments(truth, segments);
  Image panel(truth.size, truth.size);
  for (size_t i = 0; i < labels.size(); ++i) {
    std::reverse_copy(palette.ptr(0, labels[i]), palette.ptr(0, labels[i]) + 3, &panel.rgb[3 * i]);
  }
  return panel;
}

cv::Mat as_matrix(Image& image) { return {image.height, image.width, CV_8UC3, image.rgb.data()}; }

}  // namespace

Image draw_stages(const ImageView& image, const NeutrosophicOptions& options) {
  validate(options);
  Truth truth;
  neutrosophic_transform(image, options, truth);
  const std::array<std::pair<const char*, Image>, 6> panels = {{
      {"input", resize(image, options.size, options.size)},
      {"T_R", draw_truth(truth, {0, 0, 0})},
      {"T_G", draw_truth(truth, {1, 1, 1})},
      {"T_B", draw_truth(truth, {2, 2, 2})},
      {"T_RGB", draw_truth(truth, {0, 1, 2})},
      {"segments", draw_labels(truth, options.segments)},
  }};

  const int side = std::max(options.size, 128);  // leaves room for a caption
  const int gap = side / 32;
  const int caption_height = std::max(side / 8, 24);
  Image sheet(gap + int(panels.size()) * (side + gap), gap + side + caption_height);
  cv::Mat canvas = as_matrix(sheet);
  canvas = cv::Scalar::all(255);
  constexpr int font = cv::FONT_HERSHEY_SIMPLEX;
  const int stroke = std::max(side / 256, 1);
  const double scale = caption_height / 50.0;
  int left = gap;
  for (const auto& [caption, panel] : panels) {
    Image shown = resize(panel.view(), side, side);
    as_matrix(shown).copyTo(canvas(cv::Rect(left, gap, side, side)));
    const cv::Size text = cv::getTextSize(caption, font, scale, stroke, nullptr);
    const cv::Point start(left + (side - text.width) / 2, gap + side + caption_height * 7 / 10);
    cv::putText(canvas, caption, start, font, scale, cv::Scalar::all(32), stroke, cv::LINE_AA);
    left += side + gap;
  }
  return sheet;
}

Image draw_segments(const ImageView& image, const NeutrosophicOptions& options) {
  validate(options);
  Truth truth;
  neutrosophic_transform(image, options, truth);
  return draw_labels(truth, options.segments);
}

}  // namespace chromatex
