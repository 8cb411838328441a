#include "evaluation/scoring/scores.hpp"

#include <cmath>
#include <format>

#include "core/random.hpp"
#include "parallel/threads.hpp"
#include "support/program.hpp"

namespace chromatex {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// Test rows with their predictions. Each also counts as a training row.
struct Cohort {
  explicit Cohort(size_t count) {
    for (size_t label = 0; label < count; ++label) classes.push_back(std::format("c{}", label));
  }

  void add(int label, int group, std::vector<float> probabilities) {
    const auto predicted = std::ranges::max_element(probabilities) - probabilities.begin();
    predictions.push_back(
        {int(labels.size()), int(predicted), 0, 1, false, std::move(probabilities)});
    labels.push_back(label);
    groups.push_back(group);
  }

  /// A row whose own class's score is `lead` above those of the others, before noise.
  void draw(int label, int group, double lead, RandomStream& random) {
    std::vector<float> odds;
    for (int other : first_indices(classes.size()))
      odds.push_back(std::exp(random.normal() + (other == label ? lead : 0)));
    const float sum = std::accumulate(odds.begin(), odds.end(), 0.0F);
    for (float& value : odds) value /= sum;
    add(label, group, odds);
  }

  Scores score(std::string_view positive = {}) const {
    const Indices train = first_indices(labels.size());
    return score_predictions({classes, labels, groups, {}, train, positive, 1}, predictions);
  }

  std::vector<std::string> classes;
  Indices labels, groups;
  std::vector<Prediction> predictions;
};

/// Four rows of c0 and two of c1, with one mistake in each class.
Cohort six_rows() {
  Cohort cohort(2);
  const std::pair<int, float> rows[] = {{0, 0.125}, {0, 0.25},  {0, 0.375},
                                        {0, 0.75},  {1, 0.375}, {1, 0.875}};
  for (const auto& [label, second] : rows)
    cohort.add(label, int(cohort.labels.size()) / 2, {1 - second, second});
  return cohort;
}

TEST(Scores, MatchACalculationByHand) {
  const Scores scores = six_rows().score();
  EXPECT_DOUBLE_EQ(scores.rate, 4.0 / 6);
  EXPECT_DOUBLE_EQ(scores.baseline, 4.0 / 6);
  EXPECT_TRUE(scores.unbalanced);
  EXPECT_DOUBLE_EQ(scores.headline().value, 0.625);
  EXPECT_DOUBLE_EQ(scores.headline_baseline(), 0.5);
  EXPECT_DOUBLE_EQ(scores.f1->value, 0.625);
  EXPECT_NEAR(scores.kappa->value, 0.25, 1e-12);
  EXPECT_DOUBLE_EQ(scores.auc->value, 6.5 / 8);
  EXPECT_DOUBLE_EQ(*scores.by_class[1].average_precision, 0.75);
  // The bins hold two rows each, at 0.625, 0.75 and 0.875, of which 1, 1 and 2 are right.
  EXPECT_DOUBLE_EQ(scores.calibration_error->value, (0.125 + 0.25 + 0.125) / 3);
}

TEST(Scores, ThePositiveClassIsTheRarerUnlessNamed) {
  const Cohort cohort = six_rows();
  EXPECT_EQ(cohort.score().positive, 1);
  EXPECT_EQ(cohort.score().sensitivity->value, 0.5);
  EXPECT_EQ(cohort.score("c0").sensitivity->value, 0.75);
  EXPECT_EQ(cohort.score("c0").specificity->value, 0.5);
  EXPECT_THAT(refusal([&] { check_positive_class("c2", cohort.classes); }),
              HasSubstr("'c0' and 'c1'"));
  EXPECT_THAT(refusal([] { check_positive_class("c2", Cohort(3).classes); }),
              HasSubstr("two classes"));
}

TEST(Scores, OnlyAGroupWithOneLabelVotes) {
  Cohort cohort = six_rows();
  cohort.groups = {7, 7, 7, 9, 9, 3};
  const Scores scores = cohort.score();
  ASSERT_EQ(scores.by_group.size(), 3);
  EXPECT_EQ(scores.by_group[1].rows, 3);
  EXPECT_EQ(scores.by_group[1].vote->predicted, 0);
  EXPECT_EQ(scores.by_group[2].rate, 0);
  EXPECT_FALSE(scores.by_group[2].vote);
  EXPECT_EQ(scores.group_rate, 1);
}

TEST(Scores, WhatOneClassOrOneGroupCannotTellIsAbsent) {
  Cohort cohort(2);
  for (int row = 0; row < 9; ++row) cohort.add(0, 0, {1, 0});
  const Scores scores = cohort.score();
  EXPECT_FALSE(scores.auc);
  EXPECT_FALSE(scores.kappa);
  EXPECT_FALSE(scores.sensitivity);
  EXPECT_EQ(scores.f1->value, 1);
  EXPECT_FALSE(scores.f1->interval);
  EXPECT_FALSE(difference_of(scores, scores).interval);
}

TEST(Scores, AFlawlessRareClassLeavesTheIntervalWide) {
  Cohort cohort(2);
  for (int row = 0; row < 1005; ++row)
    cohort.add(row < 5, row, {row < 5 ? 0.0F : 1, row < 5 ? 1.0F : 0});
  const Scores scores = cohort.score();
  EXPECT_GT(scores.interval->low, 0.99);
  EXPECT_LT(scores.balanced.interval->low, 0.9);
  EXPECT_LT(scores.auc->interval->low, 0.9);
}

TEST(Scores, RepeatingTheSamePredictionsDoesNotNarrowAnInterval) {
  Cohort cohort(3);
  RandomStream random(1, "test");
  for (int row = 0; row < 90; ++row) cohort.draw(row % 3, row, 1.5, random);
  const Scores once = cohort.score();
  for (Prediction prediction : std::vector(cohort.predictions)) {
    prediction.repeat = 1;
    cohort.predictions.push_back(prediction);
  }
  const Scores twice = cohort.score();
  EXPECT_THAT(twice.repeats, ElementsAre(once.rate, once.rate));
  EXPECT_NEAR(twice.interval->low, once.interval->low, 0.003);
  EXPECT_NEAR(twice.auc->interval->low, once.auc->interval->low, 1e-9);
}

TEST(Scores, PooledGroupsGiveTheSameBitsOnAnyThreadCount) {
  Cohort cohort(5);
  RandomStream random(2, "test");
  for (int row = 0; row < 3000; ++row) cohort.draw(row % 5, row, 1.5, random);
  const int before = thread_count();
  set_thread_count(1);
  const Scores alone = cohort.score();
  set_thread_count(3);
  EXPECT_EQ(cohort.score().auc->interval->low, alone.auc->interval->low);
  set_thread_count(before);
  // With classes of one size, the balanced rate is the plain one, whose interval is not resampled.
  EXPECT_NEAR(alone.balanced.interval->low, alone.interval->low, 0.002);
}

TEST(Scores, RetrievalIsComparedWithRandomResults) {
  const std::vector<std::string> classes = {"a", "b"};
  const Indices labels = {0, 0, 0, 1, 0, 1}, groups = first_indices(6), train = first_indices(4);
  const std::vector<QueryResult> queries = {{4, 1, 0.5, 1}, {5, 0.5, 1, 0.5}};
  const Scores scores = score_queries({classes, labels, groups, {}, train}, queries, 2, {2, 1});
  EXPECT_EQ(scores.rate, 0.75);
  EXPECT_EQ(scores.baseline, (0.75 + 0.25) / 2);
  EXPECT_EQ(scores.precision_at_recall[1], 0.5);
}

/// Two models' predictions for groups that differ in size and in difficulty. One class is rare.
std::pair<Cohort, Cohort> simulated_study(int groups, RandomStream& random) {
  Cohort better(3), worse(3);
  for (int group = 0; group < groups; ++group) {
    const double lead = 1.5 + 0.8 * random.normal(), loss = 0.4 + 0.3 * random.normal();
    const int size = 2 + int(10 * std::exp(0.7 * random.normal()));
    for (int row = 0; row < size; ++row) {
      const int label = std::min<int>(random.below(7) / 3, 2);
      RandomStream same_noise = random;
      better.draw(label, group, lead, random);
      worse.draw(label, group, lead - loss, same_noise);
    }
  }
  return {better, worse};
}

TEST(Scores, IntervalsCoverTheTruthOverCorrelatedGroupsOfUnequalSize) {
  RandomStream random(3, "test");
  const auto estimates = [&](int groups) {
    const auto [better, worse] = simulated_study(groups, random);
    const Scores scores = better.score();
    const Scores other = worse.score();
    return std::vector{scores.balanced, *scores.auc, *scores.f1, *scores.kappa,
                       difference_of(scores, other)};
  };
  const std::vector<Estimate> truth = estimates(8000);
  Indices covered(truth.size());
  double width = 0;
  for (int study = 0; study < 200; ++study) {
    const std::vector<Estimate> found = estimates(20);
    for (size_t k = 0; k < truth.size(); ++k) {
      const auto [low, high] = found[k].interval.value_or(Interval{-1, 1});
      covered[k] += low <= truth[k].value && truth[k].value <= high;
    }
    width += (found[0].interval->high - found[0].interval->low) / 200;
  }
  RecordProperty("covered", testing::PrintToString(covered));
  EXPECT_THAT(covered, testing::Each(testing::Ge(180)));
  EXPECT_LT(width, 0.3);
}

constexpr const char* scikit_learn_scores = R"py(
import sys
import numpy as np
from sklearn import metrics
from sklearn.calibration import calibration_curve
table = np.loadtxt(sys.argv[1])
y, guess, p = table[:, 0], table[:, 1].astype(int), table[:, 2:]
sure = p[np.arange(len(y)), guess]
right, mean = calibration_curve(y == guess, sure, n_bins=10)
rows = np.bincount(np.searchsorted(np.linspace(0, 1, 11)[1:-1], sure))
binary = p.shape[1] == 2
print(metrics.balanced_accuracy_score(y, guess), metrics.f1_score(y, guess, average="macro"),
      metrics.cohen_kappa_score(y, guess),
      metrics.roc_auc_score(y, p[:, 1] if binary else p, multi_class="ovr"),
      metrics.average_precision_score(y == 1, p[:, 1]), metrics.recall_score(y == 1, guess == 1),
      np.average(abs(right - mean), weights=rows[rows > 0]), end="")
)py";

TEST(Scores, AgreeWithScikitLearn) {
  const Scratch scratch;
  for (const int classes : {2, 5}) {
    Cohort cohort(classes);
    RandomStream random(4, "test");
    for (int row = 0; row < 600; ++row) {
      const int label = row % 4 == 0 ? 0 : row % classes;
      std::vector<float> votes(classes);  // These rows tie, as those of voting neighbours do.
      for (int voter = 0; voter < 4; ++voter)
        votes[voter == 0 ? label : random.below(classes)] += 0.25;
      row % 3 == 0 ? cohort.add(label, row / 7, votes) : cohort.draw(label, row / 7, 1, random);
    }
    std::string table;
    for (const Prediction& prediction : cohort.predictions) {
      table += std::format("\n{} {}", cohort.labels[prediction.row], prediction.predicted);
      for (double probability : prediction.probabilities) table += std::format(" {}", probability);
    }
    std::vector<double> expected;
    for (const std::string& number :
         words(run_python(scikit_learn_scores, {scratch.write("rows", table)}))) {
      expected.push_back(std::stod(number));
    }
    const Scores scores = cohort.score(classes == 2 ? "c1" : "");
    const std::vector<double> found = {scores.balanced.value,
                                       scores.f1->value,
                                       scores.kappa->value,
                                       scores.auc->value,
                                       *scores.by_class[1].average_precision,
                                       scores.by_class[1].rate,
                                       scores.calibration_error->value};
    EXPECT_THAT(found, testing::Pointwise(testing::DoubleNear(1e-9), expected));
  }
}

}  // namespace
}  // namespace chromatex
