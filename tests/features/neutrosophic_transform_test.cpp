#include "features/neutrosophic/transform.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <cmath>
#include <map>
#include <opencv2/imgproc.hpp>
#include <set>

#include "core/matrix.hpp"
#include "core/random.hpp"
#include "features/neutrosophic/segments.hpp"
#include "features/neutrosophic/stages.hpp"
#include "image/resize.hpp"
#include "image/synthetic/synthetic.hpp"
#include "support/support.hpp"

namespace chromatex {
namespace {

using ::testing::HasSubstr;

// The equations as they stand: dense, in doubles, with OpenCV's box filter.
struct PlainTransform {
  std::array<cv::Mat, 3> truth;
  int rounds = 0;

  PlainTransform(Image image, const NeutrosophicOptions& options) : window_(options.window) {
    std::array<cv::Mat, 3> indeterminacy;
    cv::split(cv::Mat(image.height, image.width, CV_8UC3, image.rgb.data()), truth.data());
    for (int c = 0; c < 3; ++c) {
      truth[c].convertTo(truth[c], CV_64F, 1 / 255.0);
      indeterminacy[c] = indeterminacy_of(truth[c]);
      truth[c] = stretched(local_mean(truth[c]));
    }
    double previous = entropy(greatest(indeterminacy));
    while (rounds < options.max_rounds) {
      ++rounds;
      for (int c = 0; c < 3; ++c) {
        cv::Mat& t = truth[c];
        local_mean(t).copyTo(t, indeterminacy[c] >= options.alpha);
        cv::Mat sharper = 1 - 2 * (1 - t).mul(1 - t);
        cv::Mat(2 * t.mul(t)).copyTo(sharper, t <= 0.5);
        sharper.copyTo(t, indeterminacy_of(t) >= options.beta);
        indeterminacy[c] = indeterminacy_of(t);
      }
      indeterminacy.fill(greatest(indeterminacy));
      const double now = entropy(indeterminacy[0]);
      if (std::abs(now - std::exchange(previous, now)) < options.tolerance) break;
    }
  }

 private:
  cv::Mat local_mean(const cv::Mat& plane) const {
    cv::Mat mean;
    cv::blur(plane, mean, {window_, window_}, {-1, -1}, cv::BORDER_REPLICATE);
    return mean;
  }
  static cv::Mat stretched(const cv::Mat& plane) {
    cv::Mat result;
    cv::normalize(plane, result, 0, 1, cv::NORM_MINMAX);
    return cv::max(result, 0);
  }
  cv::Mat indeterminacy_of(const cv::Mat& plane) const {
    return stretched(cv::abs(plane - local_mean(plane)));
  }
  static cv::Mat greatest(const std::array<cv::Mat, 3>& planes) {
    return cv::max(cv::max(planes[0], planes[1]), planes[2]);
  }
  static double entropy(const cv::Mat& plane) {
    std::map<int, double> shares;
    for (double value : cv::Mat_<double>(plane)) {
      shares[std::min(int(value * 256), 255)] += 1.0 / plane.total();
    }
    double sum = 0;
    for (const auto& [bin, share] : shares) sum -= share * std::log2(share);
    return sum;
  }

  int window_;
};

// Lloyd's algorithm as it stands.
std::vector<int> plain_segments(const Truth& truth, int segments) {
  std::vector<cv::Vec3d> pixels;
  for (size_t i = 0; i < truth.pixels(); ++i) {
    pixels.emplace_back(truth.planes[0][i], truth.planes[1][i], truth.planes[2][i]);
  }
  const auto by_brightness = [](const std::vector<cv::Vec3d>& colours) {
    Indices order = first_indices(colours.size());
    const auto key = [&](int i) { return colours[i][0] + colours[i][1] + colours[i][2]; };
    std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return key(a) < key(b); });
    return order;
  };
  std::vector<int> labels(pixels.size());
  const Indices order = by_brightness(pixels);
  for (size_t k = 0, next = 0; k < size_t(segments); ++k) {
    const size_t count = pixels.size() / segments + (k < pixels.size() % segments ? 1 : 0);
    for (size_t i = 0; i < count; ++i) labels[order[next++]] = k;
  }
  std::vector<cv::Vec3d> centres(segments);
  for (int round = 0;; ++round) {
    double shift = 0;
    for (int k = 0; k < segments; ++k) {
      cv::Vec3d sum;
      for (size_t i = 0; i < pixels.size(); ++i) sum += labels[i] == k ? pixels[i] : cv::Vec3d();
      const double count = std::count(labels.begin(), labels.end(), k);
      if (count == 0) continue;
      shift = std::max(shift, cv::norm(sum / count - centres[k], cv::NORM_INF));
      centres[k] = sum / count;
    }
    if (round == 30 || (round > 0 && shift < 1e-3)) break;
    for (size_t i = 0; i < pixels.size(); ++i) {
      const auto nearer = [&](const cv::Vec3d& a, const cv::Vec3d& b) {
        return (a - pixels[i]).dot(a - pixels[i]) < (b - pixels[i]).dot(b - pixels[i]);
      };
      labels[i] = std::min_element(centres.begin(), centres.end(), nearer) - centres.begin();
    }
  }
  const Indices ranking = by_brightness(centres);
  for (int& label : labels)
    label = std::find(ranking.begin(), ranking.end(), label) - ranking.begin();
  return labels;
}

Truth truth_of(const Image& image, const NeutrosophicOptions& options) {
  Truth truth;
  neutrosophic_transform(image.view(), options, truth);
  return truth;
}

TEST(Neutrosophic, SparseRoundsFollowTheDenseEquationsWithTheSameBitsOnEveryTarget) {
  // An indeterminacy within rounding of a threshold may fall either way; these cases have none.
  const std::vector<NeutrosophicOptions> cases = {
      {.size = 96},
      {.tolerance = 0.05, .size = 50},
      {.max_rounds = 0, .size = 8},
      {.alpha = 0.3013, .beta = 0.5077, .window = 3, .max_rounds = 4, .size = 34},
      {.alpha = 0, .beta = 0, .window = 9, .max_rounds = 3, .size = 42},
      {.alpha = 0.6137, .window = 35, .tolerance = 0, .max_rounds = 5, .size = 70},
      {.window = 63, .max_rounds = 2, .size = 10},
  };
  for (const NeutrosophicOptions& options : cases) {
    SCOPED_TRACE(options.size);
    Image image(options.size, options.size);
    RandomStream random(1, "noise on a ramp");
    for (size_t i = 0; i < image.rgb.size(); ++i) {
      image.rgb[i] = i * 128 / image.rgb.size() + random.below(128);
    }
    const PlainTransform expected(image, options);
    Truth truth;
    EXPECT_EQ(neutrosophic_transform(image.view(), options, truth), expected.rounds);
    for (int c = 0; c < 3; ++c) {
      cv::Mat actual;
      cv::Mat(options.size, options.size, CV_32F, truth.planes[c].data()).convertTo(actual, CV_64F);
      EXPECT_LT(cv::norm(actual, expected.truth[c], cv::NORM_INF), 1e-4);
    }
    on_every_simd_target([&] { EXPECT_EQ(truth_of(image, options).planes, truth.planes); });
  }
}

TEST(Neutrosophic, AFlatImageKeepsItsColour) {
  Image image(20, 30);
  for (size_t i = 0; i < image.rgb.size(); ++i) image.rgb[i] = 51 * (i % 3);
  Truth truth;
  EXPECT_EQ(neutrosophic_transform(image.view(), {.size = 24}, truth), 1);
  for (int c = 0; c < 3; ++c) EXPECT_THAT(truth.planes[c], ::testing::Each(c / 5.0F));
  EXPECT_THAT(find_segments(truth, 5), ::testing::Each(0));
}

TEST(Neutrosophic, WithoutTheTransformTruthIsTheImage) {
  const Image image = synthetic_texture(0, 0, 18, 1);
  const Truth truth = truth_of(image, {.size = 18, .transform = false});
  for (size_t i = 0; i < image.rgb.size(); ++i) {
    ASSERT_EQ(truth.planes[i % 3][i / 3], image.rgb[i] / 255.0F);
  }
}

TEST(Neutrosophic, RefusesAMaskOnlyIfItLeavesAPixelOut) {
  Image image = synthetic_texture(0, 0, 16, 1);
  const Truth unmasked = truth_of(image, {.size = 16});
  image.mask.assign(256, 255);
  EXPECT_EQ(truth_of(image, {.size = 16}).planes, unmasked.planes);
  image.mask.back() = 0;
  EXPECT_THAT(refusal([&] { truth_of(image, {}); }), HasSubstr("cannot honour a mask"));
}

TEST(Neutrosophic, RefusesBadOptionsByName) {
  const std::vector<std::pair<NeutrosophicOptions, const char*>> cases = {
      {{.alpha = 1.5}, "--alpha is 1.5"},
      {{.beta = NAN}, "--beta is nan"},
      {{.window = 4}, "--window is 4, but must be odd"},
      {{.window = 65}, "--window is 65"},
      {{.tolerance = -1}, "--entropy-tolerance is -1"},
      {{.max_rounds = -1}, "--enhance-rounds is -1"},
      {{.segments = 0}, "--segments is 0"},
      {{.size = 255}, "--resize is 255, but must be even"},
      {{.size = 100000}, "--resize is 100000"},
  };
  for (const auto& bad : cases) {
    EXPECT_THAT(refusal([&] { validate(bad.first); }), HasSubstr(bad.second));
  }
}

TEST(Segments, FollowLloydsAlgorithmWithTheSameBitsOnEveryTarget) {
  for (auto [size, segments] : {std::pair{96, 5}, {50, 2}, {66, 9}, {8, 64}, {10, 1}}) {
    const Truth truth = truth_of(synthetic_scene(segments, 0, 1), {.size = size});
    const AlignedVector<uint8_t> labels = find_segments(truth, segments);
    const std::vector<int> expected = plain_segments(truth, segments);
    ASSERT_EQ(labels.size(), expected.size());
    size_t different = 0;
    for (size_t i = 0; i < labels.size(); ++i) different += labels[i] != expected[i];
    EXPECT_LE(different, labels.size() / 1000) << size;  // near ties may round either way
    const int count = segments;
    on_every_simd_target([&] { EXPECT_EQ(find_segments(truth, count), labels); });
  }
}

// A band's edge falls between two colours of equal brightness, where the pixels' order decides.
RC_GTEST_PROP(Segments, OfFourColoursAreExactlyLloyds, (uint64_t seed)) {
  RandomStream random(seed, "four colours");
  const auto level = [&](int low) { return float(low + random.below(1024)) / 4096; };
  const std::array<float, 3> middle = {level(1024), level(1536), level(2048)};
  const std::array<std::array<float, 3>, 4> colours = {{{level(0), level(0), level(0)},
                                                        middle,
                                                        {middle[2], middle[0], middle[1]},
                                                        {level(3072), level(3072), level(3072)}}};
  Truth truth{16, {}};
  for (size_t i = 0; i < truth.pixels(); ++i) {
    const size_t colour = random.below(2) + (2 * i < truth.pixels() ? 0 : 2);
    for (int c = 0; c < 3; ++c) truth.planes[c].push_back(colours[colour][c]);
  }
  const AlignedVector<uint8_t> labels = find_segments(truth, 2);
  RC_ASSERT(std::vector<int>(labels.begin(), labels.end()) == plain_segments(truth, 2));
}

TEST(Stages, ShowTheInputFirstAndTheSegmentsLast) {
  const Image scene = synthetic_scene(0, 0, 1);
  const Image sheet = draw_stages(scene.view(), {});
  const auto panel = [&](int index) {
    return resize(sheet.view().part({8 + index * 264, 8, 256, 256}), 256, 256).rgb;
  };
  EXPECT_EQ(panel(0), resize(scene.view(), 256, 256).rgb);
  const Image segments = draw_segments(scene.view(), {});
  EXPECT_EQ(panel(5), segments.rgb);
  std::set<std::array<uint8_t, 3>> colours;
  for (size_t i = 0; i < segments.rgb.size(); i += 3) {
    colours.insert({segments.rgb[i], segments.rgb[i + 1], segments.rgb[i + 2]});
  }
  EXPECT_EQ(colours.size(), 5U);
  EXPECT_GT(draw_stages(scene.view(), {.segments = 1, .size = 8}).width, 6 * 100);
}

}  // namespace
}  // namespace chromatex
