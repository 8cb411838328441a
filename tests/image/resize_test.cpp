#include "image/resize.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <opencv2/imgproc.hpp>

#include "core/random.hpp"
#include "support/support.hpp"

namespace chromatex {
namespace {

Image image_to_resize(int width, int height, uint64_t seed) {
  RandomStream random(seed, "resize");
  Image image(width, height);
  for (uint8_t& value : image.rgb) value = random.bits();
  return image;
}

// Repeats each pixel width x height times, and averages blocks of the old size.
std::vector<uint8_t> plain_resize(const ImageView& image, int width, int height) {
  std::vector<int> sums(3 * width * height);
  for (int y = 0; y < image.height * height; ++y) {
    for (int x = 0; x < image.width * width; ++x) {
      for (int c = 0; c < 3; ++c) {
        sums[3 * (y / image.height * width + x / image.width) + c] +=
            image.row(y / height)[x / width * 3 + c];
      }
    }
  }
  const int area = image.width * image.height;
  for (int& sum : sums) sum = (2 * sum + area) / (2 * area);
  return {sums.begin(), sums.end()};
}

RC_GTEST_PROP(Resize, GivesTheExactMeanOnEveryTarget, (uint64_t seed)) {
  const auto side = rc::gen::resize(100, rc::gen::inRange(1, 20));
  const Image image = image_to_resize(21, 21, seed);
  const ImageView part = image.view().part({2, 2, *side, *side});
  const int width = *side;
  const int height = *side;
  const std::vector<uint8_t> expected = plain_resize(part, width, height);
  on_every_simd_target([&] { EXPECT_EQ(resize(part, width, height).rgb, expected); });
}

TEST(Resize, AgreesWithOpenCvToItsRounding) {
  for (auto [width, height] : {std::pair{384, 256}, {256, 256}, {701, 999}, {192, 128}}) {
    Image image = image_to_resize(width, height, 1);
    cv::Mat expected;
    cv::resize(cv::Mat(height, width, CV_8UC3, image.rgb.data()), expected, {256, 256}, 0, 0,
               cv::INTER_AREA);
    Image resized = resize(image.view(), 256, 256);
    EXPECT_LE(cv::norm(cv::Mat(256, 256, CV_8UC3, resized.rgb.data()), expected, cv::NORM_INF), 1);
  }
}

TEST(Resize, KeepsWhiteUpToTheLongestSide) {
  Image image(1, (1 << 23) + 1);
  std::fill(image.rgb.begin(), image.rgb.end(), 255);
  EXPECT_THAT(resize(image.view().part({0, 0, 1, 1 << 23}), 2, 1).rgb, ::testing::Each(255));
  EXPECT_THAT(refusal([&] { resize(image.view(), 2, 1); }), ::testing::HasSubstr("at most"));
}

}  // namespace
}  // namespace chromatex
