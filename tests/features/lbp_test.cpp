#include "support/named_features.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <bit>

#include "core/matrix.hpp"
#include "core/random.hpp"
#include "parallel/threads.hpp"
#include "support/support.hpp"

namespace chromatex {
namespace {

using ::testing::HasSubstr;

// Few levels make many ties and uniform codes.
Image speckled_image(int width, int height, int levels, uint64_t seed) {
  RandomStream random(seed, "speckled");
  Image image(width, height);
  for (uint8_t& value : image.rgb) value = random.below(levels) * 255 / (levels - 1);
  return image;
}

void punch_holes(Image& image, double share) {
  RandomStream random(1, "holes");
  image.mask.resize(image.rgb.size() / 3);
  for (uint8_t& inside : image.mask) inside = random.uniform() < share ? 0 : 255;
}

std::vector<float> patterns_of(const ImageView& image,
                               const std::vector<std::string>& names = names_in_family("lbp")) {
  return extractor_for("lbp", names).extract(image);
}

// The definition, a pixel at a time.
std::vector<float> plain_patterns(const ImageView& image) {
  const int weights[6][3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {1, 1, 1}, {1, 0, -1}, {-1, 2, -1}};
  const int dx[8] = {-1, 0, 1, 1, 1, 0, -1, -1};
  const int dy[8] = {-1, -1, -1, 0, 1, 1, 1, 0};
  int bin_of[256];
  for (int code = 0, next = 0; code < 256; ++code) {
    const auto changes = static_cast<uint8_t>(code ^ std::rotr(static_cast<uint8_t>(code), 1));
    bin_of[code] = std::popcount(changes) <= 2 ? next++ : 58;
  }
  const auto inside = [&](int x, int y) { return !image.mask || image.mask_row(y)[x] != 0; };
  std::vector<float> shares;
  for (int radius : {1, 2, 4}) {
    for (const auto& weight : weights) {
      const auto value = [&](int x, int y) {
        const uint8_t* pixel = image.row(y) + 3 * x;
        return weight[0] * pixel[0] + weight[1] * pixel[1] + weight[2] * pixel[2];
      };
      double counts[59] = {};
      double total = 0;
      for (int y = radius; y < image.height - radius; ++y) {
        for (int x = radius; x < image.width - radius; ++x) {
          int code = 0;
          bool counted = inside(x, y);
          for (int bit = 0; bit < 8; ++bit) {
            code |= int(value(x + radius * dx[bit], y + radius * dy[bit]) >= value(x, y)) << bit;
            counted = counted && inside(x + radius * dx[bit], y + radius * dy[bit]);
          }
          counts[bin_of[code]] += counted;
          total += counted;
        }
      }
      for (double count : counts) shares.push_back(count / total);
    }
  }
  return shares;
}

TEST(Lbp, NamesRunThroughBinsThenPlanesThenRadii) {
  const std::vector<std::string> names = names_in_family("lbp");
  ASSERT_EQ(names.size(), 1062U);
  EXPECT_EQ(names[0], "lbp/r/r1/b0");
  EXPECT_EQ(names[59], "lbp/g/r1/b0");
  EXPECT_EQ(names.back(), "lbp/i3/r4/b58");
}

TEST(Lbp, CodesOnePixelAsWorkedByHand) {
  // Only the top three neighbours reach the centre: code 7, which follows 0, 1, 2, 3, 4 and 6.
  Image image(3, 3);
  const int reds[9] = {5, 9, 200, 4, 5, 0, 1, 2, 3};
  for (int i = 0; i < 9; ++i) image.rgb[3 * i] = reds[i];
  EXPECT_THAT(patterns_of(image.view(), {"lbp/r/r1/b6", "lbp/r/r1/b7", "lbp/g/r1/b57"}),
              ::testing::ElementsAre(1, 0, 1));
}

TEST(Lbp, EqualsTheDefinitionOnEveryTarget) {
  // The last sizes take several blocks, of which some hold no centre at the larger radii.
  for (auto [width, height] :
       {std::pair{9, 9}, {64, 64}, {131, 77}, {1027, 12}, {11, 258}, {530, 133}}) {
    Image image = speckled_image(width, height, width % 2 == 0 ? 3 : 256, width);
    for (int masked = 0; masked < (width > 9 ? 2 : 1); ++masked) {
      if (masked == 1) punch_holes(image, 0.05);
      const std::vector<float> expected = plain_patterns(image.view());
      SCOPED_TRACE(width);
      on_every_simd_target([&] { EXPECT_EQ(patterns_of(image.view()), expected); });
    }
  }
}

RC_GTEST_PROP(Lbp, AnyPartOfAnImageAndOfTheNamesEqualsTheDefinition, (uint64_t seed)) {
  const Image image = speckled_image(40, 24, *rc::gen::element(2, 5, 256), seed);
  const int x = *rc::gen::inRange(0, 32);
  const int y = *rc::gen::inRange(0, 16);
  const ImageView part =
      image.view().part({x, y, *rc::gen::inRange(9, 41 - x), *rc::gen::inRange(9, 25 - y)});
  const auto columns =
      *rc::gen::container<Indices>(5, rc::gen::resize(100, rc::gen::inRange(0, 1062)));
  RC_ASSERT(patterns_of(part, pick(names_in_family("lbp"), columns)) ==
            pick(plain_patterns(part), columns));
}

TEST(Lbp, ThreadsChangeNothing) {
  const Image image = speckled_image(600, 400, 4, 2);
  const int usual = thread_count();
  set_thread_count(1);
  const std::vector<float> alone = patterns_of(image.view());
  set_thread_count(3);
  EXPECT_EQ(patterns_of(image.view()), alone);
  set_thread_count(usual);
}

TEST(Lbp, AFlatImageOverflowsNoCounter) {
  const std::vector<float> values = patterns_of(Image(1100, 300).view());
  for (size_t i = 0; i < values.size(); ++i) EXPECT_EQ(values[i], i % 59 == 57 ? 1 : 0) << i;
}

TEST(Lbp, RefusesWhatItCannotDescribe) {
  EXPECT_THAT(refusal([] { patterns_of(Image(100, 8).view()); }), HasSubstr("need 9x9"));
  Image image(20, 20);
  image.mask.assign(400, 0);
  std::fill_n(image.mask.begin(), 8 * 20, 255);
  EXPECT_THAT(refusal([&] { patterns_of(image.view()); }), HasSubstr("radius 4"));
  EXPECT_EQ(patterns_of(image.view(), {"lbp/b/r2/b57"})[0], 1);
}

}  // namespace
}  // namespace chromatex
