#include "imaging/resize.hpp"

#include <opencv2/imgproc.hpp>

namespace chromatex {

Image resize(const ImageView& image, int width, int height) {
  // The ranks and threads are ours to share out.
  [[maybe_unused]] static const bool serial = (cv::setNumThreads(0), true);
  const cv::Mat source(image.height, image.width, CV_8UC3, const_cast<uint8_t*>(image.rgb),
                       3 * image.stride);
  Image resized(width, height);
  cv::Mat target(height, width, CV_8UC3, resized.rgb.data());
  cv::resize(source, target, target.size(), 0, 0, cv::INTER_AREA);
  return resized;
}

}  // namespace chromatex
