#include "image/draw.hpp"

#include <algorithm>
#include <opencv2/imgproc.hpp>

#include "image/resize.hpp"

namespace chromatex {

std::vector<std::array<uint8_t, 3>> viridis_colours(int count) {
  cv::Mat levels(1, count, CV_8UC1);
  for (int k = 0; k < count; ++k) levels.at<uint8_t>(k) = 255 * k / std::max(count - 1, 1);
  cv::Mat bgr;
  cv::applyColorMap(levels, bgr, cv::COLORMAP_VIRIDIS);
  std::vector<std::array<uint8_t, 3>> colours(count);
  for (int k = 0; k < count; ++k)
    std::reverse_copy(bgr.ptr(0, k), bgr.ptr(0, k) + 3, &colours[k][0]);
  return colours;
}

Image draw_captioned_row(std::span<const CaptionedImage> panels, int side) {
  const int gap = side / 32;
  const int caption_height = std::max(side / 8, 24);
  Image sheet(gap + int(panels.size()) * (side + gap), gap + side + caption_height);
  cv::Mat canvas(sheet.height, sheet.width, CV_8UC3, sheet.rgb.data());
  canvas = cv::Scalar::all(255);
  constexpr int font = cv::FONT_HERSHEY_SIMPLEX;
  const int stroke = std::max(side / 256, 1);
  const double scale = caption_height / 50.0;
  int left = gap;
  for (const auto& [caption, panel] : panels) {
    Image shown = resize(panel.view(), side, side);
    cv::Mat(side, side, CV_8UC3, shown.rgb.data()).copyTo(canvas(cv::Rect(left, gap, side, side)));
    const cv::Size text = cv::getTextSize(caption, font, scale, stroke, nullptr);
    const cv::Point start(left + (side - text.width) / 2, gap + side + caption_height * 7 / 10);
    cv::putText(canvas, caption, start, font, scale, cv::Scalar::all(32), stroke, cv::LINE_AA);
    left += side + gap;
  }
  return sheet;
}

}  // namespace chromatex
