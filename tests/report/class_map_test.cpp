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

/// The map of a grey image of 840 x 800 pixels, which is drawn at its own size.
Image draw_four(std::vector<MapCell> cells, const TileGrid& grid = {{0, 0, 400, 400}, 2, 2}) {
  return draw_class_map(grey_field(840, 800).view(), {0, 0, 840, 800}, {grid, std::move(cells)},
                        numbered_classes(3));
}

TEST(ClassMap, TintsTilesByClassAndLeavesTheRest) {
  const std::vector<int> grey = {100, 100, 100};
  Image map = draw_four({{0, 1}, {2, 1}, {}, {0, 1}});
  EXPECT_GT(map.width, 840) << "the legend";
  EXPECT_EQ(colour_at(map, 200, 200), colour_at(map, 600, 600));
  EXPECT_NE(colour_at(map, 200, 200), colour_at(map, 600, 200));
  EXPECT_NE(colour_at(map, 200, 200), grey);
  EXPECT_EQ(colour_at(map, 200, 600), grey);
  EXPECT_EQ(colour_at(map, 820, 200), grey);
}

TEST(ClassMap, ALessProbableClassIsPaler) {
  Image map = draw_four({{0, 1}, {0, 0.7F}, {0, 0.4F}, {}});
  const auto blue_over_red = [&](int x, int y) { return map.pixel(x, y)[2] - map.pixel(x, y)[0]; };
  EXPECT_GT(blue_over_red(200, 200), blue_over_red(600, 200) + 20);
  EXPECT_GT(blue_over_red(600, 200), blue_over_red(200, 600) + 20);
  EXPECT_GT(blue_over_red(200, 600), 20);
}

TEST(ClassMap, AClassKeepsItsColourFromImageToImage) {
  Image first = draw_four({{2, 1}, {2, 1}, {2, 1}, {2, 1}});
  Image second = draw_four({{2, 1}, {0, 1}, {0, 1}, {0, 1}});
  EXPECT_EQ(colour_at(first, 200, 200), colour_at(second, 200, 200));
}

TEST(ClassMap, StaysSmallWithAHugeImageAndManyLongNames) {
  ClassMap cells{{{0, 0, 2, 2}, 20'000, 1}, {}};
  for (int tile = 0; tile < 20'000; ++tile) cells.cells.push_back({tile % 5000, 1});
  const std::vector<std::string> classes(5000, "é\xFF\n" + std::string(300, 'W'));
  const Image map = draw_class_map(grey_field(40'000, 2).view(), {0, 0, 40'000, 2}, cells, classes);
  EXPECT_THAT(map.width, testing::AllOf(testing::Gt(1600), testing::Lt(2400)));
  EXPECT_LT(map.height, 1000);
}

TEST(ClassMap, NeedsALabelForEachTile) { EXPECT_THROW(draw_four({}), Error); }

}  // namespace
}  // namespace chromatex
