#include "imaging/decode.hpp"

#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include "core/error.hpp"

namespace chromatex {

Image decode(std::string_view file, int /*bit_depth*/) {
  if (file.empty()) refuse("the file is empty");
  const cv::Mat bgr =
      cv::imdecode(cv::_InputArray(file.data(), static_cast<int>(file.size())), cv::IMREAD_COLOR);
  if (bgr.empty()) refuse("it is not an image");
  Image image(bgr.cols, bgr.rows);
  cv::Mat rgb(bgr.size(), CV_8UC3, image.rgb.data());
  cv::cvtColor(bgr, rgb, cv::COLOR_BGR2RGB);
  return image;
}

}  // namespace chromatex
