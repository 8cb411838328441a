#include "evaluation/scoring/interval.hpp"

#include <cmath>

#include "core/matrix.hpp"
#include "core/random.hpp"
#include "support/support.hpp"

namespace chromatex {
namespace {

double width(const Interval& interval) { return interval.high - interval.low; }

// Newcombe (1998), Statistics in Medicine 17: 81 of 263 gives 0.2553 to 0.3662.
TEST(Interval, IndependentRowsGetWilsons) {
  std::vector<double> scores(263);
  std::fill_n(scores.begin(), 81, 1);
  const Interval interval = interval_over_groups(scores, first_indices(263));
  EXPECT_NEAR(interval.low, 0.2553, 1e-4);
  EXPECT_NEAR(interval.high, 0.3662, 1e-4);
}

TEST(Interval, OneDominantGroupOrFewGroupsMakeItWide) {
  std::vector<double> scores(3000);
  Indices dominant(3000), three(3000);
  for (int row = 0; row < 3000; ++row) {
    scores[row] = row % 4 != 0;
    dominant[row] = std::min(row, 30);
    three[row] = row / 1000;
  }
  EXPECT_GT(width(interval_over_groups(scores, dominant)), 0.8);
  EXPECT_GT(width(interval_over_groups(scores, three)), 0.6);
  EXPECT_EQ(width(interval_over_groups(scores, Indices(3000))), 1);
  EXPECT_GT(width(interval_over_groups(std::vector<double>(3000, 1), dominant)), 0.7);
}

struct Coverage {
  double share = 0;
  double width = 0;
};

/// Groups have log-normal sizes. A row is a hit if a normal variable, whose correlation within a
/// group is `correlation`, is under `threshold`.
Coverage simulate(int group_count, double correlation, double threshold) {
  constexpr int studies = 200;
  const double truth = std::erfc(-threshold / std::sqrt(2)) / 2;
  RandomStream random(1, "coverage", group_count);
  Coverage coverage;
  for (int study = 0; study < studies; ++study) {
    std::vector<double> scores;
    Indices groups;
    for (int group = 0; group < group_count; ++group) {
      const double effect = std::sqrt(correlation) * random.normal();
      const double chance = std::erfc((effect - threshold) / std::sqrt(2 - 2 * correlation)) / 2;
      groups.resize(groups.size() + 1 + size_t(8 * std::exp(random.normal())), group);
      while (scores.size() < groups.size()) scores.push_back(random.uniform() < chance);
    }
    const Interval interval = interval_over_groups(scores, groups);
    coverage.share += double(interval.low <= truth && truth <= interval.high) / studies;
    coverage.width += width(interval) / studies;
  }
  return coverage;
}

TEST(Interval, CoversTheTrueRateWithCorrelatedGroupsOfUnequalSize) {
  for (int groups : {3, 6, 10, 20, 60}) {
    for (double correlation : {0.05, 0.3, 0.7}) {
      for (double threshold : {0.3, 1.3}) {
        EXPECT_GE(simulate(groups, correlation, threshold).share, 0.9)
            << groups << " groups, correlation " << correlation << ", threshold " << threshold;
      }
    }
  }
}

TEST(Interval, IsNarrowWithManyGroupsThatAgree) { EXPECT_LT(simulate(60, 0.05, 1.3).width, 0.1); }

}  // namespace
}  // namespace chromatex
