#include "image/synthetic/synthetic.hpp"

#include <set>

#include "support/support.hpp"

namespace chromatex {
namespace {

TEST(Synthetic, ClassNamesAreDistinctAndFitForFolders) {
  std::set<std::string> names;
  for (int label = 0; label < 300; ++label) {
    names.insert({texture_class_name(label), scene_class_name(label)});
  }
  EXPECT_EQ(names.size(), 600U);
  EXPECT_THAT(names, ::testing::Each(::testing::MatchesRegex("[a-z]+(-[0-9]+)?")));
}

TEST(Synthetic, ImagesDependOnEachArgumentAndNothingElse) {
  std::set<std::vector<uint8_t>> images;
  for (int label = 0; label < 10; ++label) {
    // The last repeats the first.
    for (auto [index, seed] : {std::pair{0, 1}, {1, 1}, {0, 2}, {0, 1}}) {
      images.insert(synthetic_texture(label, index, 33, seed).rgb);
      images.insert(synthetic_scene(label, index, seed).rgb);
    }
  }
  EXPECT_EQ(images.size(), 10U * 3 * 2);
}

}  // namespace
}  // namespace chromatex
