#include "image/class_map.hpp"

#include "core/error.hpp"
#include "report/fixtures.hpp"
#include "support/support.hpp"

namespace chromatex {
namespace {

Image grey_field(int width, int height) {
  Image image(width, height);
  image.rgb.assign(image.rgb.size(), 100);
  return image;
}

std::vector<int> colour_at(Image& image, int x, int y) {
  return {image.pixel(x, y), image.pixel(x, y) + 3};
}

TEST(ClassMap, TintsTilesByClassAndLeavesTheRest) {
  const std::vector<int> labels = {0, 2, -1, 0}, grey = {100, 100, 100};
  Image map = draw_class_map(grey_field(140, 128).view(), {{0, 0, 64, 64}, 2, 2}, labels,
                             numbered_classes(3));
  EXPECT_GT(map.width, 140) << "the legend";
  EXPECT_EQ(colour_at(map, 40, 40), colour_at(map, 104, 104));
  EXPECT_NE(colour_at(map, 40, 40), colour_at(map, 104, 40));
  EXPECT_NE(colour_at(map, 40, 40), grey);
  EXPECT_EQ(colour_at(map, 40, 104), grey);
  EXPECT_EQ(colour_at(map, 135, 40), grey);
}

TEST(ClassMap, AClassKeepsItsColourFromImageToImage) {
  const auto draw = [](const std::vector<int>& labels) {
    Image map = draw_class_map(grey_field(192, 64).view(), {{0, 0, 64, 64}, 3, 1}, labels,
                               numbered_classes(3));
    return colour_at(map, 40, 40);
  };
  EXPECT_EQ(draw({2, 2, 2}), draw({2, 0, 0}));
}

TEST(ClassMap, StaysSmallWithAHugeImageAndManyLongNames) {
  std::vector<int> labels(20'000);
  for (size_t tile = 0; tile < labels.size(); ++tile) labels[tile] = int(tile % 5000);
  const std::vector<std::string> classes(5000, "é\xFF\n" + std::string(300, 'W'));
  const Image map =
      draw_class_map(grey_field(40'000, 2).view(), {{0, 0, 2, 2}, 20'000, 1}, labels, classes);
  EXPECT_THAT(map.width, testing::AllOf(testing::Gt(1600), testing::Lt(2400)));
  EXPECT_LT(map.height, 1000);
}

TEST(ClassMap, NeedsALabelForEachTile) {
  EXPECT_THROW(draw_class_map(grey_field(8, 8).view(), {{0, 0, 4, 4}, 2, 2}, {}, {}), Error);
}

}  // namespace
}  // namespace chromatex
