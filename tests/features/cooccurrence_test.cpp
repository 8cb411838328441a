#include "features/haralick/cooccurrence.hpp"

#include <rapidcheck.h>

#include "features/patchwork.hpp"
#include "parallel/threads.hpp"
#include "support/support.hpp"

namespace chromatex {
namespace {

std::vector<uint8_t> plane_of(const ImageView& image, Component component, int levels) {
  std::vector<uint8_t> rgb;
  for (int y = 0; y < image.height; ++y)
    rgb.insert(rgb.end(), image.row(y), image.row(y) + 3 * image.width);
  std::vector<uint8_t> plane((rgb.size() / 3 / Quantiser::batch + 1) * Quantiser::batch);
  rgb.resize(3 * plane.size());
  Quantiser({&component, 1}, levels, Illuminant::d65)
      .quantise(rgb.data(), plane.size(), plane.data(), 0);
  return plane;
}

std::vector<uint32_t> plain_counts(const ImageView& image, const MatrixKey& name, int levels) {
  const std::vector<uint8_t> centres = plane_of(image, name.centre, levels);
  const std::vector<uint8_t> neighbours = plane_of(image, name.neighbour, levels);
  const auto inside = [&](int x, int y) {
    return x >= 0 && y >= 0 && x < image.width && y < image.height &&
           (image.mask == nullptr || image.mask_row(y)[x] != 0);
  };
  std::vector<uint32_t> counts(size_t(levels) * levels);
  for (int y = 0; y < image.height; ++y) {
    for (int x = 0; x < image.width; ++x) {
      for (int way = 0; way < 9 && inside(x, y); ++way) {
        const int nx = x + (way % 3 - 1) * name.distance;
        const int ny = y + (way / 3 - 1) * name.distance;
        if (way == 4 || !inside(nx, ny)) continue;
        ++counts[centres[y * image.width + x] * levels + neighbours[ny * image.width + nx]];
      }
    }
  }
  return counts;
}

/// Whether every target counts as plain loops do. One counts serves all calls, as in a real run.
bool counts_plainly(const ImageView& image, int levels, const std::vector<int>& distances) {
  using enum Component;
  std::vector<MatrixKey> names;
  for (int distance : distances) {
    names.insert(names.end(), {{distance, red, red},
                               {distance, red, h2},
                               {distance, h2, h2},
                               {distance, s_uv, h2},
                               {distance, l_star, by}});
  }
  std::vector<std::vector<uint32_t>> expected;
  expected.reserve(names.size());
  for (const MatrixKey& name : names) expected.push_back(plain_counts(image, name, levels));

  static RunningCounts counts;
  bool equal = true;
  on_every_simd_target([&] {
    const auto matrices = CooccurrenceCounter(names, levels, Illuminant::d65).count(image, counts);
    for (size_t index = 0; index < names.size(); ++index) {
      const CountMatrix& matrix = matrices[index];
      for (int cell = 0; cell < levels * levels; ++cell) {
        const auto [i, j] = std::div(cell, levels);
        const bool in_range = i >= matrix.rows.first && i < matrix.rows.end &&
                              j >= matrix.columns.first && j < matrix.columns.end;
        equal &= matrix.row(i)[j] == expected[index][cell] && (in_range || matrix.row(i)[j] == 0);
      }
    }
  });
  return equal;
}

void add_ragged_mask(Image& image, uint64_t seed) {
  RandomStream random(seed, "mask");
  for (int at = 0; at < image.width * image.height; ++at) {
    const bool in_hole = at / image.width % 90 > 50;
    image.mask.push_back(!in_hole && random.below(4) != 0 ? 255 : 0);
  }
}

TEST(Cooccurrence, MatchesPlainLoopsOnAnyShapeMaskLevelsAndDistance) {
  EXPECT_TRUE(rc::check([] {
    const auto between = [](int low, int high) {
      return *rc::gen::resize(100, rc::gen::inRange(low, high + 1));
    };
    const int distance = between(1, between(0, 1) == 0 ? 3 : 12);
    const int side = 2 * distance + 1;
    Image image =
        patchwork(between(side, between(0, 3) == 0 ? 400 : 70), between(side, 80), between(0, 999));
    if (between(0, 1) == 0) add_ragged_mask(image, 1);
    RC_ASSERT(counts_plainly(image.view(), between(2, 2 << between(0, 7)), {distance}));
  }));
}

TEST(Cooccurrence, MatchesPlainLoopsAcrossAreasOnAnyThreadCount) {
  Image image = patchwork(170, 530, 3);
  const int threads_before = thread_count();
  set_thread_count(3);
  EXPECT_TRUE(counts_plainly(image.view(), 16, {1, 3, 8}));
  EXPECT_TRUE(counts_plainly(image.view(), 256, {2}));
  set_thread_count(1);
  add_ragged_mask(image, 2);
  EXPECT_TRUE(counts_plainly(image.view(), 128, {1}));
  EXPECT_TRUE(counts_plainly(image.view(), 32, {84}));
  set_thread_count(threads_before);
}

TEST(Cooccurrence, APixelWithoutNeighboursCountsNowhere) {
  Image image = patchwork(27, 49, 93);
  add_ragged_mask(image, 1);
  for (int levels : {17, 25, 31}) EXPECT_TRUE(counts_plainly(image.view(), levels, {10}));
}

TEST(Cooccurrence, ReadsOnlyItsPartOfAnImage) {
  Image image = patchwork(90, 70, 4);
  add_ragged_mask(image, 3);
  EXPECT_TRUE(counts_plainly(image.view().part({7, 5, 83, 65}), 16, {1, 3}));
  EXPECT_TRUE(counts_plainly(image.view().part({1, 1, 3, 3}), 16, {1}));
}

TEST(Cooccurrence, HoldsTheCountsOfFlatImagesAtThePixelLimit) {
  constexpr int side = 1 << 14;
  constexpr uint32_t pairs = 8U * side * side - 12 * side + 4;
  const std::array names{MatrixKey{1, Component::red, Component::red}};
  const CooccurrenceCounter counter(names, 16, Illuminant::d65);
  RunningCounts counts;
  std::vector<uint8_t> row(3 * side, 255);
  const ImageView image{row.data(), nullptr, side, side, 0};  // every row is the same memory
  EXPECT_EQ(counter.count(image, counts)[0].row(15)[15], pairs);

  // Half black: neither level is the typical one, so both are really summed.
  std::fill_n(row.begin(), row.size() / 2, 0);
  const CountMatrix matrix = counter.count(image, counts)[0];
  EXPECT_EQ(matrix.row(0)[15], 3 * side - 2);
  EXPECT_EQ(matrix.row(0)[0], pairs / 2 - (3 * side - 2));
}

}  // namespace
}  // namespace chromatex
