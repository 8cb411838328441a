#include "image/alteration.hpp"

#include <algorithm>
#include <cmath>
#include <opencv2/imgproc.hpp>

#include "core/random.hpp"
#include "image/decode.hpp"
#include "image/encode.hpp"
#include "image/resize.hpp"

// Only those operations of OpenCV are used that it computes in whole numbers, alike on every CPU.
namespace chromatex {
namespace {

/// Scaling leaves at least this many pixels a side, since features need some room.
constexpr int least_side = 16;

cv::Mat pixels_of(Image& image) { return {image.height, image.width, CV_8UC3, image.rgb.data()}; }
cv::Mat mask_of(Image& image) { return {image.height, image.width, CV_8UC1, image.mask.data()}; }

/// An image of this size, with room for a mask if `like` has one.
Image blank_like(const Image& like, int width, int height) {
  Image image(width, height);
  if (!like.mask.empty()) image.mask.resize(size_t(width) * height);
  return image;
}

Image turned(Image image) {
  Image result = blank_like(image, image.height, image.width);
  cv::rotate(pixels_of(image), pixels_of(result), cv::ROTATE_90_COUNTERCLOCKWISE);
  if (!image.mask.empty())
    cv::rotate(mask_of(image), mask_of(result), cv::ROTATE_90_COUNTERCLOCKWISE);
  return result;
}

Image scaled(Image image, double factor) {
  const auto side = [&](int length) {
    return std::max(std::min(length, least_side), static_cast<int>(std::lround(length * factor)));
  };
  const cv::Size size(side(image.width), side(image.height));
  if (factor < 1) {
    Image result = resize(image.view(), size.width, size.height);
    const Scaling scaling{{image.width, image.height}, {size.width, size.height}};
    result.mask = scaling.resize_mask(image.view(), {0, 0, size.width, size.height});
    return result;
  }
  Image result = blank_like(image, size.width, size.height);
  cv::resize(pixels_of(image), pixels_of(result), size, 0, 0, cv::INTER_LINEAR_EXACT);
  if (!image.mask.empty())
    cv::resize(mask_of(image), mask_of(result), size, 0, 0, cv::INTER_NEAREST_EXACT);
  return result;
}

Image blurred(Image image, double sigma) {
  cv::GaussianBlur(pixels_of(image).clone(), pixels_of(image), {}, sigma);
  return image;
}

/// Each value v becomes 255 gain (v / 255)^gamma, with a gain for each channel.
Image relit(Image image, const std::array<double, 3>& gains, double gamma) {
  cv::Mat table(1, 256, CV_8UC3);
  for (int value = 0; value < 256; ++value) {
    const double level = 255 * std::pow(value / 255.0, gamma);
    for (int c = 0; c < 3; ++c)
      table.at<cv::Vec3b>(value)[c] = cv::saturate_cast<uint8_t>(gains[c] * level);
  }
  cv::LUT(pixels_of(image), table, pixels_of(image));
  return image;
}

Image through_jpeg(Image image, int quality) {
  image.rgb = decode(encode_jpeg(image.view(), quality)).rgb;
  return image;
}

Image at_random(Image image, uint64_t seed, bool changes_light) {
  RandomStream random(seed, "alteration");
  const Rectangle frame{0, 0, image.width, image.height};
  image = scaled(std::move(image), std::exp2(random.uniform(-0.35, 0.35)));
  // An enlarged copy keeps its centre, so that it costs no more than the original.
  if (image.width > frame.width && image.mask.empty()) {
    image =
        Image(image.view().part({(image.width - frame.width) / 2, (image.height - frame.height) / 2,
                                 frame.width, frame.height}));
  }
  const double sigma = random.uniform(0.3, 1);
  if (random.uniform() < 0.5) image = blurred(std::move(image), sigma);
  const double gain = random.uniform(0.9, 1.1);
  std::array<double, 3> gains{};
  for (double& own : gains) own = gain * random.uniform(0.96, 1.04);
  const double gamma = std::exp2(random.uniform(-0.1, 0.1));
  if (changes_light) image = relit(std::move(image), gains, gamma);
  const int quality = 70 + static_cast<int>(random.below(26));
  return random.uniform() < 0.6 ? through_jpeg(std::move(image), quality) : std::move(image);
}

Image altered_pixels(Image image, const Alteration& alteration) {
  using enum Alteration::Kind;
  switch (alteration.kind) {
    case random:
    case random_in_same_light:
      return at_random(std::move(image), alteration.seed, alteration.kind == random);
    case turned:
      return chromatex::turned(std::move(image));
    case jpeg:
      return through_jpeg(std::move(image), 75);
    case blurred:
      return chromatex::blurred(std::move(image), 1);
    case enlarged:
      return scaled(std::move(image), 1.25);
    case brighter:
      return relit(std::move(image), {1.1, 1.1, 1.1}, 1);
    default:
      return image;
  }
}

}  // namespace

Image alter(const ImageView& view, const Alteration& alteration) {
  Image image(view);
  if (image.mask.empty()) return altered_pixels(std::move(image), alteration);
  // The outside is black, which blur and JPEG would spread inwards. The mean colour spreads less.
  pixels_of(image).setTo(cv::mean(pixels_of(image), mask_of(image)), mask_of(image) == 0);
  image = altered_pixels(std::move(image), alteration);
  pixels_of(image).setTo(0, mask_of(image) == 0);
  return image;
}

}  // namespace chromatex
