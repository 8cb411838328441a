#include "support/named_features.hpp"

#include <rapidcheck.h>

#include <bit>
#include <climits>
#include <cmath>
#include <map>

#include "features/haralick/statistics_kernels.hpp"
#include "features/patchwork.hpp"
#include "support/support.hpp"

namespace chromatex {
namespace {

using testing::HasSubstr;
using Cells = std::map<std::pair<int, int>, uint32_t>;

/// Also checks that every target, and ranges loose or tight, give the same bits.
HaralickStatistics statistics_of(const Cells& cells, int levels) {
  std::vector<uint32_t> dense(levels * row_stride(levels) + CountMatrix::slack);
  CountMatrix tight{dense.data(), levels, {levels, 0}, {levels, 0}};
  for (const auto& [at, count] : cells) {
    const auto [i, j] = at;
    dense[i * row_stride(levels) + j] = count;
    tight.rows = {std::min(tight.rows.first, i), std::max(tight.rows.end, i + 1)};
    tight.columns = {std::min(tight.columns.first, j), std::max(tight.columns.end, j + 1)};
  }
  const HaralickStatistics loose =
      haralick_statistics({dense.data(), levels, {0, levels}, {0, levels}});
  using Bits = std::array<uint32_t, loose.size()>;
  on_every_simd_target([&] {
    EXPECT_EQ(std::bit_cast<Bits>(haralick_statistics(tight)), std::bit_cast<Bits>(loose));
  });
  return loose;
}

struct PlainDistribution {
  std::map<int, double> p;

  template <class Term>
  double expectation(Term term) const {
    double sum = 0;
    for (const auto& [value, share] : p) sum += share * term(value, share);
    return sum;
  }
  double mean() const {
    return expectation([](int value, double) { return value; });
  }
  double variance() const {
    return expectation(
        [centre = mean()](int value, double) { return std::pow(value - centre, 2); });
  }
  double entropy() const {
    return expectation([](int, double share) { return -std::log2(share); });
  }
};

/// Haralick's definitions, term by term.
std::array<double, 13> plain_statistics(const Cells& cells) {
  double total = 0;
  for (const auto& cell : cells) total += cell.second;
  PlainDistribution x, y, sums, differences;
  for (const auto& [at, count] : cells) {
    x.p[at.first] += count / total;
    y.p[at.second] += count / total;
    sums.p[at.first + at.second] += count / total;
    differences.p[std::abs(at.first - at.second)] += count / total;
  }
  const double x_mean = x.mean();
  const double y_mean = y.mean();
  double energy = 0, contrast = 0, covariance = 0, homogeneity = 0, hxy = 0, hxy1 = 0;
  for (const auto& [at, count] : cells) {
    const auto [i, j] = at;
    const double p = count / total;
    energy += p * p;
    contrast += p * (i - j) * (i - j);
    covariance += p * (i - x_mean) * (j - y_mean);
    homogeneity += p / (1 + (i - j) * (i - j));
    hxy -= p * std::log2(p);
    hxy1 -= p * std::log2(x.p[i] * y.p[j]);
  }
  const bool flat = x.p.size() == 1 || y.p.size() == 1;
  return {energy,
          contrast,
          flat ? 1 : covariance / std::sqrt(x.variance() * y.variance()),
          x.variance(),
          homogeneity,
          sums.mean(),
          sums.variance(),
          sums.entropy(),
          hxy,
          differences.variance(),
          differences.entropy(),
          flat ? 0 : (hxy - hxy1) / std::max(x.entropy(), y.entropy()),
          flat ? 0 : std::sqrt(1 - std::exp(-2 * std::max(hxy1 - hxy, 0.0)))};
}

void expect_plain_statistics(const Cells& cells, int levels) {
  const HaralickStatistics values = statistics_of(cells, levels);
  const auto expected = plain_statistics(cells);
  for (size_t k = 0; k < values.size(); ++k) {
    EXPECT_NEAR(values[k], expected[k], 2e-5 + 1e-6 * std::abs(expected[k]))
        << haralick_statistic_names[k];
  }
}

std::vector<float> haralick_values(const Image& image, const std::vector<std::string>& names) {
  return extractor_for("haralick", names).extract(image.view());
}

std::vector<std::string> names_in_all_spaces(int levels, int distance) {
  std::vector<std::string> names;
  for (const std::string& space : colour_space_names()) {
    for (const std::string& name : haralick_names(space, levels, distance)) names.push_back(name);
  }
  return names;
}

// The digital phantom of Zwanenburg et al., "The Image Biomarker Standardization Initiative" (CC BY
// 4.0), merged over slices and directions. Its features are published to three digits.
TEST(HaralickStatistics, MatchTheIbsiPhantom) {
  const std::array levels{1, 3, 4, 6};
  const std::array<uint32_t, 16> counts{190, 5, 39, 23, 5, 0, 1, 2, 39, 1, 24, 14, 23, 2, 14, 4};
  const std::array published{0.277, 5.29, 0.182, 3.24, 0.613,   4.41, 7.65,
                             2.14,  2.61, 3.23,  1.67, -0.0334, 0.291};
  Cells cells;
  for (size_t k = 0; k < counts.size(); ++k) cells[{levels[k / 4], levels[k % 4]}] = counts[k];
  const HaralickStatistics values = statistics_of(cells, 7);
  for (size_t k = 0; k < values.size(); ++k) {
    const double last_digit = std::pow(10, std::floor(std::log10(std::abs(published[k]))) - 2);
    EXPECT_NEAR(values[k], published[k], last_digit / 2) << haralick_statistic_names[k];
  }
}

TEST(HaralickStatistics, MatchTheDefinitionsOnRandomMatrices) {
  EXPECT_TRUE(rc::check([](uint64_t seed) {
    RandomStream random(seed, "matrix");
    const size_t levels = 2 + random.below((2 << random.below(8)) - 1);
    const size_t largest = size_t{1} << random.below(19);
    Cells cells;
    for (size_t left = 1 + random.below(std::min<size_t>(levels * levels, 3000)); left > 0;
         --left) {
      cells[{random.below(levels), random.below(levels)}] = 1 + random.below(largest);
    }
    expect_plain_statistics(cells, static_cast<int>(levels));
    RC_ASSERT(!testing::Test::HasFailure());
  }));
}

TEST(HaralickStatistics, SurviveDegenerateMatrices) {
  expect_plain_statistics({{{255, 255}, INT_MAX}}, 256);
  expect_plain_statistics({{{3, 0}, 5}, {{3, 9}, 2}}, 16);  // one plane is flat
  expect_plain_statistics({{{255, 255}, INT_MAX - 16}, {{254, 255}, 8}, {{255, 254}, 8}}, 256);
  expect_plain_statistics({{{0, 0}, 6}, {{0, 1}, 14}, {{1, 0}, 15}, {{1, 1}, 35}},
                          2);  // independent
}

TEST(Haralick, NamesSayWhatIsMeasured) {
  const std::vector<std::string> names = haralick_names("lab-polar", 16, 3);
  ASSERT_EQ(names.size(), 78);
  EXPECT_EQ(names[0], "haralick/lab-polar/n16/d3/c1c1/energy");
  EXPECT_EQ(names[77], "haralick/lab-polar/n16/d3/c2c3/imc2");

  // Red alternates by column and blue is constant. Of 3 x 4 pixels, 40 of the 58 pairs cross
  // columns.
  Image image(3, 4);
  for (int y = 0; y < 4; ++y) image.pixel(1, y)[0] = 255;
  EXPECT_THAT(
      haralick_values(image,
                      {"haralick/rgb/n4/d1/c1c1/contrast", "haralick/rgb/n4/d1/c1c3/variance",
                       "haralick/rgb/n4/d1/c2c3/energy"}),
      testing::Pointwise(testing::FloatEq(), {9 * 40 / 58.0F, 9 * 26 * 32 / (58.0F * 58), 1.0F}));
}

TEST(Haralick, RefusesBadOptions) {
  EXPECT_THAT(refusal([] { haralick_names("cmyk", 16, 1); }), HasSubstr("not a colour space"));
  EXPECT_THAT(refusal([] { haralick_names("rgb", 1, 1); }), HasSubstr("2 to 256"));
  EXPECT_THAT(refusal([] { haralick_names("rgb", 16, 0); }), HasSubstr("at least 1"));
}

TEST(Haralick, RefusesImagesWithoutNeighbours) {
  const std::vector<std::string> names = haralick_names("hsv", 16, 3);
  EXPECT_THAT(refusal([&] { haralick_values(Image(6, 40), names); }), HasSubstr("7 x 7"));
  Image image = patchwork(7, 7, 1);
  EXPECT_THAT(refusal([&] { haralick_values(image, haralick_names("hsv", 16, INT_MAX)); }),
              HasSubstr("smaller"));
  const std::vector<float> before = haralick_values(image, names);

  Image masked = image;
  masked.mask.assign(49, 0);
  masked.mask[0] = masked.mask[1] = 255;
  EXPECT_THAT(refusal([&] { haralick_values(masked, names); }), HasSubstr("no pair"));
  EXPECT_EQ(haralick_values(image, names), before);
}

TEST(Haralick, ValuesDependOnTheirNamesAlone) {
  const Image image = patchwork(45, 61, 2);
  std::vector<std::string> names;
  std::vector<float> apart;
  for (auto [levels, distance] :
       {std::pair{8, 1}, {16, 1}, {24, 1}, {48, 1}, {128, 1}, {10, 1}, {16, 3}, {16, 9}, {4, 9}}) {
    const std::vector<std::string> some = names_in_all_spaces(levels, distance);
    const std::vector<float> values = haralick_values(image, some);
    names.insert(names.end(), some.begin(), some.end());
    apart.insert(apart.end(), values.begin(), values.end());
  }
  on_every_simd_target([&] { EXPECT_TRUE(haralick_values(image, names) == apart); });

  EXPECT_TRUE(rc::check([&](const std::vector<uint32_t>& picks) {
    std::vector<std::string> scattered;
    std::vector<float> expected;
    for (uint32_t pick : picks) {
      scattered.push_back(names[pick % names.size()]);
      expected.push_back(apart[pick % names.size()]);
    }
    RC_ASSERT(haralick_values(image, scattered) == expected);
  }));
}

TEST(Haralick, AMaskedRectangleGivesTheValuesOfThatRectangle) {
  const Image part = patchwork(31, 50, 5);
  Image whole = patchwork(200, 70, 6);
  whole.mask.assign(size_t{200} * 70, 0);
  for (int y = 0; y < part.height; ++y) {
    std::copy_n(part.view().row(y), 3 * part.width, whole.pixel(85, 9 + y));
    std::fill_n(&whole.mask[200 * (9 + y) + 85], part.width, 255);
  }
  const std::vector<std::string> names = names_in_all_spaces(16, 2);
  EXPECT_TRUE(haralick_values(whole, names) == haralick_values(part, names));
}

TEST(Haralick, GreyAndConstantImagesGiveFiniteValues) {
  Image grey = patchwork(20, 70, 7);
  for (size_t at = 0; at < grey.rgb.size(); ++at) grey.rgb[at] = grey.rgb[at - at % 3];
  Image white(9, 9);
  std::ranges::fill(white.rgb, 255);
  for (const Image& image : {grey, white, Image(3, 3)}) {
    for (float value : haralick_values(image, names_in_all_spaces(16, 1)))
      ASSERT_TRUE(std::isfinite(value));
  }
}

}  // namespace
}  // namespace chromatex
