#include "models/metric.hpp"

#include <cmath>

#include "evaluation/rates.hpp"
#include "models/random_matrix.hpp"
#include "support/support.hpp"

namespace chromatex {
namespace {

Matrix<float> column_of(const std::vector<float>& values) {
  Matrix<float> matrix(values.size(), 1);
  std::copy(values.begin(), values.end(), matrix.data());
  return matrix;
}

TEST(Metric, RangeScalesByTheTrainingRows) {
  const Metric metric = Metric::fit({column_of({2, 4, 10}), {}, {}, {}}, {MetricKind::range});
  EXPECT_EQ(metric.embed(column_of({2, 6, 18})).points[0], column_of({0, 0.5, 2}));
}

// Roots 1, 3, 5, 7 have variance 5, and 1/5 of it within classes. One axis then has the scale
// 1 / sqrt(w + s (w + 0.02)) on standardised values.
TEST(Metric, LdaOnOneFeatureMatchesTheFormula) {
  const Metric metric = Metric::fit({column_of({1, 9, 25, 49}), {0, 0, 1, 1}, {}, {}},
                                    {MetricKind::lda, false, {0.5}});
  const Matrix<float> points = metric.embed(column_of({1, 49})).points[0];
  EXPECT_NEAR(std::abs(points(1, 0) - points(0, 0)),
              6 / std::sqrt(5.0) / std::sqrt(0.2 + 0.5 * 0.22), 1e-5);
}

// Doubling the rows keeps every mean and covariance, and turns a wide table into a tall one.
TEST(Metric, WideAndTallSolutionsAgree) {
  const auto wide = normal_matrix<float>(30, 40, 1);
  Matrix<float> tall(60, 40);
  Indices labels;
  for (size_t row = 0; row < 60; ++row) {
    std::ranges::copy(wide.row(row % 30), tall.row(row).begin());
    labels.push_back(int(row % 5));
  }
  const auto queries = normal_matrix<float>(8, 40, 2);
  for (MetricKind kind : {MetricKind::lda, MetricKind::pca}) {
    const auto distances = [&](const Matrix<float>& train) {
      const Metric metric =
          Metric::fit({train, pick(labels, first_indices(train.rows())), {}, {}}, {kind});
      EXPECT_EQ(metric.dimensions(), kind == MetricKind::lda ? 4 : 29);
      const Matrix<float> points = metric.embed(queries).points[0];
      const Matrix<float> squares = squared_distances(points, points);
      return to_field(squares.values());
    };
    EXPECT_THAT(distances(wide), testing::Pointwise(testing::DoubleNear(2e-3), distances(tall)));
  }
}

// Constant columns change nothing but the count of columns, which decides how the means are held.
TEST(Metric, LdaIsTheSameWithMoreClassesThanFeatures) {
  const auto narrow = normal_matrix<float>(60, 3, 4);
  Matrix<float> padded(60, 20);
  Indices labels;
  for (size_t row = 0; row < 60; ++row) {
    std::ranges::copy(narrow.row(row), padded.row(row).begin());
    labels.push_back(int(row % 15));
  }
  const auto distances = [&](const Matrix<float>& rows) {
    const Matrix<float> points = Metric::fit({rows, labels, {}, {}}, {}).embed(rows).points[0];
    const Matrix<float> squares = squared_distances(points, points);
    return to_field(squares.values());
  };
  EXPECT_THAT(distances(narrow), testing::Pointwise(testing::DoubleNear(1e-4), distances(padded)));
}

TEST(Metric, ASavedMetricGivesTheSameBitsAndABrokenOneIsRefused) {
  const auto train = normal_matrix<float>(20, 7, 3);
  Indices labels(20);
  std::fill_n(labels.begin(), 9, 1);
  for (MetricKind kind : {MetricKind::range, MetricKind::lda, MetricKind::pca}) {
    const Metric metric = Metric::fit({train, labels, {}, {}}, {kind, true});
    EXPECT_EQ(Metric::load(metric.save(), 7).embed(train).points[0], metric.embed(train).points[0]);
    EXPECT_THAT(refusal([&] { Metric::load(metric.save(), 8); }), testing::HasSubstr("offset"));
  }
}

TEST(Metric, ConstantFeaturesGiveAPointAndNoNaN) {
  for (MetricKind kind : {MetricKind::range, MetricKind::lda, MetricKind::pca}) {
    const Metric metric = Metric::fit({column_of({3, 3, 3, 3}), {0, 0, 1, 1}, {}, {}}, {kind});
    const Matrix<float> points = metric.embed(column_of({3, 8})).points[0];
    EXPECT_EQ(metric.nearest(points, points, 2)(1, 1), (Neighbour{0, 1}));
  }
}

TEST(Rates, ATiedVoteGoesToTheNearest) {
  EXPECT_EQ(majority(Indices{4, 2, 2, 4, 1}), 4);
  EXPECT_EQ(majority(Indices{4, 2, 2}), 2);
}

TEST(Rates, AveragePrecisionFollowsTheRankingAndNoHitCountsAsZero) {
  const Matrix<float> index = column_of({0, 1, 2, 3});
  const Metric metric = Metric::fit({index, {}, {}, {}}, {MetricKind::range});
  const auto scores =
      score_rankings(metric, column_of({0, 0}), Indices{7, 9}, index, Indices{7, 8, 7, 8});
  EXPECT_DOUBLE_EQ(scores[0].average_precision, (1 + 2.0 / 3) / 2);
  EXPECT_DOUBLE_EQ(scores[0].precision_at_recall[5], 1);
  EXPECT_DOUBLE_EQ(scores[0].precision_at_recall[6], 2.0 / 3);
  EXPECT_EQ(scores[1].average_precision, 0);
}

}  // namespace
}  // namespace chromatex
