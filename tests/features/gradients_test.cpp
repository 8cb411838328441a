#include <cmath>

#include "core/random.hpp"
#include "features/plain_gradients.hpp"
#include "image/synthetic/synthetic.hpp"
#include "support/named_features.hpp"
#include "support/support.hpp"

namespace chromatex {
namespace {

using testing::HasSubstr;

std::vector<float> gradients_of(const ImageView& image) {
  static const ColumnExtractor extractor = extractor_for("gradients", names_in_family("gradients"));
  return extractor.extract(image);
}

/// The distance between two rows of features, as a share of the second's length.
double relative_gap(const auto& values, const auto& expected) {
  EXPECT_EQ(values.size(), expected.size());
  double gap = 0;
  double length = 0;
  for (const auto& [value, wanted] : std::views::zip(values, expected)) {
    gap += (value - wanted) * (value - wanted);
    length += wanted * wanted;
  }
  return std::sqrt(gap / length);
}

/// A texture with some noise, so that no two directions tie.
Image noisy_texture(int side, int label = 3) {
  Image image = synthetic_texture(label, 0, side, 1);
  RandomStream random(1, "noise");
  for (uint8_t& value : image.rgb) value = value * 7 / 8 + random.below(32);
  return image;
}

void mask_outside(Image& image, const Rectangle& inside) {
  image.mask.assign(size_t(image.width) * image.height, 0);
  for (int y = inside.y; y < inside.y + inside.height; ++y) {
    std::fill_n(&image.mask[y * image.width + inside.x], inside.width, 255);
  }
}

TEST(Gradients, MatchTheDefinitionOnTilesOfAnySize) {
  const Image image = noisy_texture(140);
  for (const Rectangle& area :
       {Rectangle{5, 9, 12, 12}, {0, 0, 23, 140}, {1, 2, 64, 24}, {37, 1, 103, 97}}) {
    const ImageView tile = image.view().part(area);
    EXPECT_LT(relative_gap(gradients_of(tile), plain_gradients(tile)), 3e-3) << area.width;
  }
}

// Saturated colours in large squares give the largest sums and the worst-conditioned matrices.
TEST(Gradients, MatchTheDefinitionOnExtremeImages) {
  Image image(80, 80);
  for (size_t pixel = 0; pixel < 80 * 80; ++pixel) image.rgb[3 * pixel + 1] = 255;
  EXPECT_LT(relative_gap(gradients_of(image.view()), plain_gradients(image.view())), 2e-3);
  for (int y = 0; y < 80; ++y) {
    for (int x = 0; x < 80; ++x) {
      const bool magenta = (x / 5 + y / 7) % 2 == 0;
      std::ranges::copy(magenta ? std::array{128, 0, 127} : std::array{0, 255, 0},
                        image.pixel(x, y));
    }
  }
  EXPECT_LT(relative_gap(gradients_of(image.view()), plain_gradients(image.view())), 2e-3);
}

TEST(Gradients, ReadOnlyWhatIsInsideTheMask) {
  Image image = noisy_texture(70);
  // The second mask leaves the coarse levels empty, and the third all but the finest.
  for (const Rectangle& inside : {Rectangle{0, 3, 66, 67}, {20, 9, 31, 40}, {30, 30, 10, 10}}) {
    mask_outside(image, inside);
    const std::vector<float> values = gradients_of(image.view());
    EXPECT_LT(relative_gap(values, plain_gradients(image.view())), 3e-3) << inside.width;
    for (size_t i = 0; i < image.rgb.size(); ++i) image.rgb[i] ^= image.mask[i / 3] == 0 ? 85 : 0;
    EXPECT_EQ(gradients_of(image.view()), values);
  }
  mask_outside(image, {0, 0, 70, 70});
  const std::vector<float> values = gradients_of(image.view());
  image.mask.clear();
  EXPECT_EQ(gradients_of(image.view()), values);
}

TEST(Gradients, RefuseTooFewPixels) {
  EXPECT_THAT(refusal([] { gradients_of(Image(40, 11).view()); }), HasSubstr("need 12x12"));
  Image image = noisy_texture(40);
  mask_outside(image, {10, 10, 9, 20});
  EXPECT_THAT(refusal([&] { gradients_of(image.view()); }), HasSubstr("the mask leaves no"));
}

TEST(Gradients, IgnoreQuarterTurnsAndFlips) {
  const Image source = noisy_texture(110);
  const ImageView image = source.view().part({0, 0, 110, 99});
  const std::vector<float> values = gradients_of(image);
  for (int symmetry = 1; symmetry < 8; ++symmetry) {
    const bool transposed = (symmetry & 4) != 0;
    Image moved(transposed ? 99 : 110, transposed ? 110 : 99);
    for (int y = 0; y < 99; ++y) {
      for (int x = 0; x < 110; ++x) {
        const int u = (symmetry & 1) != 0 ? 109 - x : x;
        const int v = (symmetry & 2) != 0 ? 98 - y : y;
        std::copy_n(image.row(y) + 3 * x, 3, transposed ? moved.pixel(v, u) : moved.pixel(u, v));
      }
    }
    EXPECT_LT(relative_gap(gradients_of(moved.view()), values), 1e-4) << symmetry;
  }
}

TEST(Gradients, HaveTheSameBitsOnEveryInstructionSet) {
  Image image = noisy_texture(131);
  for (int pass = 0; pass < 2; ++pass) {
    const Fingerprint bits = Fingerprint::of(gradients_of(image.view()));
    on_every_simd_target([&] { EXPECT_EQ(Fingerprint::of(gradients_of(image.view())), bits); });
    mask_outside(image, {7, 0, 100, 120});
  }
}

TEST(Gradients, DoNotDependOnTheOtherColumns) {
  const std::vector<std::string> names = names_in_family("gradients");
  ASSERT_EQ(names.size(), 5966);
  EXPECT_EQ(names.front(), "gradients/fine/m0-0");
  EXPECT_EQ(names.back(), "gradients/coarse/m105-105");
  for (int side : {20, 100}) {
    const Image image = noisy_texture(side);
    for (const Indices& columns : {Indices{7}, {5000, 3000}, {5965, 0}}) {
      EXPECT_EQ(extractor_for("gradients", pick(names, columns)).extract(image.view()),
                pick(gradients_of(image.view()), columns));
    }
  }
}

}  // namespace
}  // namespace chromatex
