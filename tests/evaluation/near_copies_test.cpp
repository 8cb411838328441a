#include "evaluation/splits/near_copies.hpp"

#include <cmath>
#include <map>

#include "core/random.hpp"
#include "image/resize.hpp"
#include "image/synthetic/synthetic.hpp"
#include "support/support.hpp"

namespace chromatex {
namespace {

Image drawn(int width, int height, const std::function<double(int x, int y)>& grey) {
  Image image(width, height);
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      std::fill_n(image.pixel(x, y), 3, uint8_t(std::clamp(grey(x, y), 0.0, 255.0)));
    }
  }
  return image;
}

/// Bits 0 and 1 of `symmetry` flip, and bit 2 transposes.
Image turned(Image image, int symmetry) {
  Image result = symmetry < 4 ? Image(image.width, image.height) : Image(image.height, image.width);
  for (int y = 0; y < image.height; ++y) {
    for (int x = 0; x < image.width; ++x) {
      std::copy_n(image.pixel((symmetry & 1) != 0 ? image.width - 1 - x : x,
                              (symmetry & 2) != 0 ? image.height - 1 - y : y),
                  3, symmetry < 4 ? result.pixel(x, y) : result.pixel(y, x));
    }
  }
  return result;
}

Indices sets_of(size_t count, const std::function<Image(int)>& picture) {
  std::vector<Signature> signatures(count);
  for (size_t k = 0; k < count; ++k) signatures[k] = signature_of(picture(int(k)).view());
  return find_near_copies(count, [&](size_t k) { return signatures[k]; });
}

TEST(NearCopies, TurnedResizedBrightenedAndNoisyCopiesJoinTheirOriginals) {
  RandomStream random(1, "noise");
  const Indices sets = sets_of(320, [&](int k) {
    const Image original = synthetic_texture(k / 8 % 10, k / 80, 96, 1);
    Image copy = turned(resize(original.view(), 96 - k % 8 * 5, 96 - k % 3 * 11), k % 8);
    for (uint8_t& value : copy.rgb) {
      value = uint8_t(std::min(255.0, value * (0.8 + 0.1 * (k % 5)) + random.uniform(0, 4)));
    }
    return copy;
  });
  for (int k = 0; k < 320; ++k) EXPECT_EQ(sets[k], k / 8) << k;
}

TEST(NearCopies, TwoPicturesAreEnough) {
  EXPECT_EQ(sets_of(2, [](int k) { return turned(synthetic_texture(0, 0, 64, 1), 5 * k); }),
            (Indices{0, 0}));
  EXPECT_THAT(sets_of(0, {}), testing::IsEmpty());
}

TEST(NearCopies, DifferentPicturesThatLookAlikeStayApart) {
  RandomStream random(1, "look-alikes");
  const auto noise = [&](double size) { return size * random.normal(); };
  const std::map<std::string, std::function<double(int k, int x, int y)>> kinds = {
      {"flat", [](int k, int, int) { return k; }},
      {"ramps", [](int k, int x, int y) { return k + x + 0.3 * y; }},
      {"stripes", [](int k, int x, int y) { return 128 + 80 * std::sin((x + 0.4 * y) / 2 + k); }},
      {"checks", [&](int, int x, int y) { return 60 + (x / 6 + y / 6) % 2 * 120 + noise(5); }},
      {"discs",
       [&](int, int x, int y) { return std::hypot(x - 31.5, y - 31.5) < 20 ? 150 + noise(3) : 0; }},
      {"one stencil", [&](int, int x, int y) {
         return std::hypot(x - 20, 1.4 * y - 50) < 14 || x + 3 * y < 70 ? 150 + noise(3) : 0;
       }}};
  for (const auto& [name, grey] : kinds) {
    const auto picture = [&](int k) { return drawn(64, 64, std::bind_front(grey, k)); };
    EXPECT_EQ(distinct(sets_of(100, picture)).size(), 100) << name;
  }
}

TEST(NearCopies, GeneratedTexturesAndScenesAreAllDifferent) {
  const Indices sets = sets_of(400, [](int k) {
    return k < 300 ? synthetic_texture(k % 10, k, 48, 1) : synthetic_scene(k % 8, k, 1);
  });
  EXPECT_EQ(sets, first_indices(400));
}

TEST(NearCopies, TheSignatureIsTheStretchedMeanOfEachCell) {
  const Signature ramp =
      signature_of(drawn(48, 20, [](int x, int) { return x < 16 ? 10 : 40; }).view());
  // Cell 10 covers pixel 15 and half of pixel 16.
  EXPECT_THAT(std::span(ramp).subspan(9, 3), testing::ElementsAre(0, 85, 255));
  EXPECT_EQ(signature_of(drawn(15, 64, [](int x, int) { return x; }).view()), Signature{});
}

}  // namespace
}  // namespace chromatex
