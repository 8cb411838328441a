#include "support/named_features.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <cmath>
#include <format>
#include <map>
#include <numeric>

#include "core/matrix.hpp"
#include "features/neutrosophic/segments.hpp"
#include "image/synthetic/synthetic.hpp"
#include "support/support.hpp"

namespace chromatex {
namespace {

using NamedValues = std::map<std::string, double>;

std::vector<float> neutrosophic_values(const Image& image, const NeutrosophicOptions& options,
                                       const std::vector<std::string>& names) {
  return extractor_for("neutrosophic", names, with_neutrosophic(options)).extract(image.view());
}

NamedValues all_neutrosophic(const Image& image, const NeutrosophicOptions& options) {
  const std::vector<std::string> names =
      names_in_family("neutrosophic", with_neutrosophic(options));
  const std::vector<float> values = neutrosophic_values(image, options, names);
  NamedValues named;
  for (size_t i = 0; i < names.size(); ++i) named[names[i]] = values[i];
  return named;
}

double mean_or(const std::vector<double>& values, double otherwise) {
  return values.empty() ? otherwise
                        : std::accumulate(values.begin(), values.end(), 0.0) / values.size();
}

void name_moments(NamedValues& named, const std::string& prefix, std::vector<double> values) {
  const double mean = named[prefix + "/mean"] = mean_or(values, 0);
  for (double& value : values) value = (value - mean) * (value - mean);
  named[prefix + "/std"] = std::sqrt(mean_or(values, 0));
}

// The definitions, a feature at a time.
NamedValues plain_neutrosophic(const Image& image, const NeutrosophicOptions& options) {
  Truth truth;
  neutrosophic_transform(image.view(), options, truth);
  const AlignedVector<uint8_t> labels = find_segments(truth, options.segments);
  const double pixels = labels.size();
  NamedValues named;
  for (int c = 0; c < 3; ++c) {
    const char channel = "rgb"[c];
    const AlignedVector<float>& plane = truth.planes[c];
    for (int s = 1; s <= options.segments; ++s) {
      std::vector<double> members, by_octant[8], by_bin[8];
      for (size_t i = 0; i < labels.size(); ++i) {
        if (labels[i] + 1 != s) continue;
        int octant = 0;
        for (const auto& other : truth.planes) octant = 2 * octant + int(other[i] >= 0.5);
        members.push_back(plane[i]);
        by_octant[octant].push_back(plane[i]);
        by_bin[std::min(int(plane[i] * 8), 7)].push_back(plane[i]);
      }
      name_moments(named, std::format("ns/statistics/s{}/{}", s, channel), members);
      for (int k = 0; k < 8; ++k) {
        named[std::format("ns/dcd/s{}/k{}/{}", s, k, channel)] =
            mean_or(by_octant[k], (k & 4 >> c) != 0 ? 0.75 : 0.25);
        named[std::format("ns/dcd/s{}/k{}/share", s, k)] = by_octant[k].size() / pixels;
        named[std::format("ns/histogram/s{}/{}/b{}", s, channel, k)] = by_bin[k].size() / pixels;
      }
    }
    const int size = truth.size;
    std::vector<double> ll(size / 2), lh(size / 2), hl(size / 2);
    for (int y = 0; y < size / 2; ++y) {
      for (int x = 0; x < size / 2; ++x) {
        const float* p = &plane[2 * y * size + 2 * x];
        ll[y] = std::hypot(ll[y], (p[0] + p[1] + p[size] + p[size + 1]) / 2);
        lh[y] = std::hypot(lh[y], (p[0] + p[1] - p[size] - p[size + 1]) / 2);
        hl[x] = std::hypot(hl[x], (p[0] - p[1] + p[size] - p[size + 1]) / 2);
      }
    }
    name_moments(named, std::format("ns/wavelet/{}/ll", channel), ll);
    name_moments(named, std::format("ns/wavelet/{}/lh", channel), lh);
    name_moments(named, std::format("ns/wavelet/{}/hl", channel), hl);
  }
  return named;
}

TEST(NeutrosophicFeatures, NamesComeInFiveBlocks) {
  const std::vector<std::string> names = names_in_family("neutrosophic");
  ASSERT_EQ(names.size(), 328U);
  EXPECT_THAT(pick(names, Indices{0, 120, 160, 190, 310, 327}),
              ::testing::ElementsAre("ns/dcd/s1/k0/r", "ns/dcd/s1/k0/share",
                                     "ns/statistics/s1/r/mean", "ns/histogram/s1/r/b0",
                                     "ns/wavelet/r/ll/mean", "ns/wavelet/b/hl/std"));
}

TEST(NeutrosophicFeatures, EqualTheDefinitionsWithTheSameBitsOnEveryTarget) {
  Image grey = synthetic_scene(1, 0, 1);
  for (size_t i = 0; i < grey.rgb.size(); ++i) grey.rgb[i] = grey.rgb[i - i % 3];
  const std::vector<std::pair<Image, NeutrosophicOptions>> cases = {
      {synthetic_scene(0, 0, 1), {}},
      {synthetic_scene(2, 0, 1), {.segments = 1, .size = 50, .transform = false}},
      {synthetic_texture(3, 0, 77, 1), {.segments = 12, .size = 22}},
      {grey, {.size = 64}},
      {Image(1, 1), {.size = 32}},
  };
  for (const auto& one : cases) {
    const NamedValues actual = all_neutrosophic(one.first, one.second);
    const NamedValues expected = plain_neutrosophic(one.first, one.second);
    ASSERT_EQ(actual.size(), expected.size());
    for (const auto& [name, value] : expected) EXPECT_NEAR(actual.at(name), value, 1e-5) << name;
    on_every_simd_target([&] { EXPECT_EQ(all_neutrosophic(one.first, one.second), actual); });
  }
}

TEST(NeutrosophicFeatures, AWhiteImageOfTheLargestSizeOverflowsNoSum) {
  Image white(1, 1);
  white.rgb.assign(3, 255);
  const NamedValues named =
      all_neutrosophic(white, {.segments = 1, .size = largest_truth, .transform = false});
  EXPECT_EQ(named.at("ns/dcd/s1/k7/share"), 1);
  EXPECT_EQ(named.at("ns/statistics/s1/g/mean"), 1);
  EXPECT_EQ(named.at("ns/statistics/s1/g/std"), 0);
  EXPECT_EQ(named.at("ns/wavelet/b/ll/mean"), 2 * std::sqrt(largest_truth / 2));
}

RC_GTEST_PROP(NeutrosophicFeatures, DoNotDependOnTheOtherNames, (uint8_t label)) {
  const Image image = synthetic_texture(label, 0, 24, 1);
  const NeutrosophicOptions options = {.segments = 1, .size = 16};
  const std::vector<std::string> names =
      names_in_family("neutrosophic", with_neutrosophic(options));
  const auto column = rc::gen::resize(100, rc::gen::inRange<int>(0, names.size()));
  const auto columns = *rc::gen::container<Indices>(*rc::gen::inRange(1, 4), column);
  RC_ASSERT(neutrosophic_values(image, options, pick(names, columns)) ==
            pick(neutrosophic_values(image, options, names), columns));
}

TEST(NeutrosophicFeatures, RefusesASegmentThatTheOptionsDoNotMake) {
  EXPECT_THAT(refusal([] { neutrosophic_values(Image(8, 8), {}, {"ns/dcd/s6/k0/r"}); }),
              ::testing::HasSubstr("'ns/dcd/s6/k0/r' cannot be computed"));
}

}  // namespace
}  // namespace chromatex
