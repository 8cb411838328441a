#include "image/alteration.hpp"

#include <cmath>

#include "core/random.hpp"
#include "support/support.hpp"

namespace chromatex {
namespace {

using enum Alteration::Kind;

Image speckled(int width, int height) {
  Image image(width, height);
  RandomStream draws(1, "pixels");
  for (uint8_t& value : image.rgb) value = static_cast<uint8_t>(60 + draws.below(100));
  return image;
}

TEST(Alteration, FourTurnsGiveTheImageAndItsMaskBack) {
  Image image = speckled(31, 20);
  image.mask.assign(size_t{31} * 20, 255);
  image.mask[5] = image.rgb[15] = image.rgb[16] = image.rgb[17] = 0;
  Image turning = alter(image.view(), {turned});
  EXPECT_EQ(turning.width, 20);
  for (int turn = 0; turn < 3; ++turn) turning = alter(turning.view(), {turned});
  EXPECT_TRUE(turning.rgb == image.rgb && turning.mask == image.mask);
}

TEST(Alteration, TheFixedOnesDoWhatTheirNamesSay) {
  const Image image = speckled(40, 32);
  const Image light = alter(image.view(), {brighter});
  for (size_t k = 0; k < image.rgb.size(); ++k)
    ASSERT_NEAR(light.rgb[k], 1.1 * image.rgb[k], 0.501);
  const Image large = alter(image.view(), {enlarged});
  EXPECT_EQ(std::pair(large.width, large.height), std::pair(50, 40));
  const auto roughness = [](const Image& of) {
    double sum = 0;
    for (size_t k = 3; k < of.rgb.size(); ++k) sum += std::abs(of.rgb[k] - of.rgb[k - 3]);
    return sum;
  };
  EXPECT_LT(roughness(alter(image.view(), {blurred})), roughness(image) / 4);
  EXPECT_LT(roughness(alter(image.view(), {jpeg})), roughness(image) * 0.9);
}

TEST(Alteration, ARandomCopyDependsOnItsSeedAloneAndKeepsRoomForFeatures) {
  const Image image = speckled(18, 40);
  for (uint64_t seed = 0; seed < 20; ++seed) {
    const Image copy = alter(image.view(), {Alteration::Kind::random, seed});
    EXPECT_TRUE(copy.rgb == alter(image.view(), {Alteration::Kind::random, seed}).rgb);
    EXPECT_FALSE(copy.rgb == alter(image.view(), {Alteration::Kind::random, seed + 1}).rgb);
    EXPECT_GE(copy.width, 16);
  }
}

}  // namespace
}  // namespace chromatex
