#include <cmath>

#include "evaluation/scoring/ranking.hpp"
#include "linalg/rows.hpp"
#include "models/predictor.hpp"
#include "support/fit.hpp"
#include "support/random_matrix.hpp"
#include "support/support.hpp"

namespace chromatex {
namespace {

Matrix<float> column_of(const std::vector<float>& values) {
  return as_matrix<float>(values, values.size());
}

Matrix<float> positions(const FittedModel& model, const Matrix<float>& rows) {
  return model.embed(rows, 0)[0].positions;
}

std::vector<double> pair_distances(const FittedModel& model, const Matrix<float>& rows) {
  const Matrix<float> points = positions(model, rows);
  return to_field(squared_distances(points, points).values());
}

TEST(Metric, RangeScalesByTheTrainingRows) {
  EXPECT_EQ(positions(*fit_on("range", column_of({2, 4, 10})), column_of({2, 6, 18})),
            column_of({0, 0.5, 2}));
}

// Roots 1, 3, 5, 7 have variance 5, and 1/5 of it within classes. One axis then has the scale
// 1 / sqrt(w + s (w + 0.02)) on standardised values.
TEST(Metric, LdaOnOneFeatureMatchesTheFormula) {
  const auto model = fit_on("lda", column_of({1, 9, 25, 49}), {0, 0, 1, 1}, {.settings = {{0.5}}});
  const Matrix<float> points = positions(*model, column_of({1, 49}));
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
  for (const std::string name : {"lda", "pca"}) {
    const auto distances = [&](const Matrix<float>& train) {
      const auto model = fit_on(name, train, pick(labels, first_indices(train.rows())));
      EXPECT_EQ(positions(*model, queries).columns(), name == "lda" ? 4 : 29);
      return pair_distances(*model, queries);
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
    return pair_distances(*fit_on("lda", rows, labels), rows);
  };
  EXPECT_THAT(distances(narrow), testing::Pointwise(testing::DoubleNear(1e-4), distances(padded)));
}

TEST(Metric, ASavedMetricGivesTheSameBitsAndABrokenOneIsRefused) {
  const auto train = normal_matrix<float>(20, 7, 3);
  Indices labels(20);
  std::fill_n(labels.begin(), 9, 1);
  for (const char* name : {"range", "lda", "pca"}) {
    const auto model = fit_on(name, train, labels, {.settings = {{0.3}}, .retrieval = true});
    const Estimator& estimator = find_estimator(name);
    EXPECT_EQ(positions(*estimator.load(model->save(), 7), train), positions(*model, train));
    EXPECT_THAT(refusal([&] { estimator.load(model->save(), 8); }), testing::HasSubstr("offset"));
  }
}

TEST(Metric, ConstantFeaturesGiveAPointAndNoNaN) {
  for (const char* name : {"range", "lda", "pca"}) {
    const auto model = fit_on(name, column_of({3, 3, 3, 3}), {0, 0, 1, 1});
    const Matrix<float> points = positions(*model, column_of({3, 8}));
    EXPECT_EQ(model->nearest(points, points, 2)(1, 1), (Neighbour{0, 1}));
    EXPECT_NO_THROW(find_estimator(name).load(model->save(), 1));
  }
}

TEST(Rates, ATiedVoteGoesToTheNearest) {
  EXPECT_EQ(majority(Indices{4, 2, 2, 4, 1}), 4);
  EXPECT_EQ(majority(Indices{4, 2, 2}), 2);
}

TEST(Rates, AveragePrecisionFollowsTheRankingAndNoHitCountsAsZero) {
  const Matrix<float> index = column_of({0, 1, 2, 3});
  const auto model = fit_on("range", index);
  const auto scores =
      score_rankings(*model, column_of({0, 0}), Indices{7, 9}, index, Indices{7, 8, 7, 8});
  EXPECT_DOUBLE_EQ(scores[0].average_precision, (1 + 2.0 / 3) / 2);
  EXPECT_DOUBLE_EQ(scores[0].precision_at_recall[5], 1);
  EXPECT_DOUBLE_EQ(scores[0].precision_at_recall[6], 2.0 / 3);
  EXPECT_EQ(scores[1].average_precision, 0);
}

}  // namespace
}  // namespace chromatex
