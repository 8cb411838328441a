#include "imaging/encode.hpp"

#include <opencv2/imgcodecs.hpp>

#include "core/error.hpp"

namespace chromatex {
namespace {

std::string encode_as(const char* extension, const ImageView& image,
                      const std::vector<int>& settings) {
  cv::Mat bgr(image.height, image.width, CV_8UC3);
  for (int y = 0; y < image.height; ++y) {
    for (int x = 0; x < image.width; ++x) {
      const uint8_t* rgb = image.row(y) + 3 * x;
      bgr.at<cv::Vec3b>(y, x) = {rgb[2], rgb[1], rgb[0]};
    }
  }
  std::vector<uint8_t> bytes;
  if (bgr.empty() || !cv::imencode(extension, bgr, bytes, settings)) {
    fail("cannot encode {} x {} pixels as {}", image.width, image.height, extension);
  }
  return {bytes.begin(), bytes.end()};
}

}  // namespace

std::string encode_png(const ImageView& image) { return encode_as(".png", image, {}); }

std::string encode_jpeg(const ImageView& image, int quality) {
  return encode_as(".jpg", image, {cv::IMWRITE_JPEG_QUALITY, quality});
}

}  // namespace chromatex
