#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "evaluation/scoring/jackknife.hpp"

// A "rate" is the accuracy in classification, and the precision of the first results in retrieval.
namespace chromatex {

/// What is known about a study's rows. `labels`, `groups` and `images` are indexed by row.
struct LabelledRows {
  std::span<const std::string> classes;
  std::span<const int> labels;  // positions in `classes`
  std::span<const int> groups;
  std::span<const int> images;     // the image that each tile was cut from; empty without tiles
  std::span<const int> train;      // the rows that trained the saved model
  std::string_view positive = {};  // of two classes; by default the rarer in training
  uint64_t seed = 0;
};

/// A classifier's answer for one test row.
struct Prediction {
  int row = 0;
  int predicted = 0;  // a class
  int nearest = 0;    // a training row
  float distance = 0;
  bool unfamiliar = false;
  std::vector<float> probabilities = {};  // one for each class of the study
  int repeat = 0;

  static auto fields(auto& self) {
    return std::tie(self.row, self.predicted, self.nearest, self.distance, self.unfamiliar,
                    self.probabilities);
  }
};

/// How well the index answered one test row.
struct QueryResult {
  int row = 0;
  double precision = 0;  // of the first results
  double recall = 0;     // of the first results
  double average_precision = 0;
  int repeat = 0;
};

/// The interpolated precision at a recall of 0, 0.1, ... 1.
using PrecisionAtRecall = std::array<double, 11>;

/// The class that the tiles of one image vote for.
struct ImageVote {
  int row = 0;  // the image's first test tile
  int predicted = 0;
  double share = 0;  // of the tiles that agree
  size_t tiles = 0;
  int actual = -1;  // the true class, where it is known
  int repeat = 0;
};

struct ClassResult {
  std::string name;
  size_t train = 0;
  size_t test = 0;
  double rate = 0;
  /// Classification: the share of this class's predictions that were right, if it had any.
  std::optional<double> precision = {};
  double recall = 0;  // retrieval
  double map = 0;     // retrieval
  // Classification, for this class against the rest.
  std::optional<double> f1 = {};
  std::optional<double> auc = {};
  std::optional<double> average_precision = {};
};

struct GroupResult {
  int group = 0;
  int row = 0;  // its first test row
  size_t rows = 0;
  double rate = 0;
  double weight = 0;                   // its rows' share of the balanced rate
  double weighted = 0;                 // what they add to the balanced rate
  int label = -1;                      // the class of all its rows, if they have only one
  std::optional<ImageVote> vote = {};  // classification, if it has a label
};

/// The result of giving a class to the rows whose probability of it reaches some threshold.
struct CurvePoint {
  double false_positive_rate = 0;
  double recall = 0;
  double precision = 0;
};

/// One class's ROC and precision-recall curves, by falling threshold.
struct ClassCurve {
  int label = 0;
  std::vector<CurvePoint> points;
};
constexpr size_t most_curves = 4;

/// The predictions whose probability lies in one tenth of the range.
struct ReliabilityBin {
  double probability = 0;  // their mean
  double accuracy = 0;
  size_t rows = 0;
};

/// How one model did on the test rows. A row that several repeats test counts in each.
struct Scores {
  double rate = 0;
  std::optional<Interval> interval;  // absent where the test groups are too few for one
  Estimate balanced;                 // the mean of the classes' rates
  /// Whether one class has at least twice the test rows of another.
  bool unbalanced = false;
  /// The two rates of always answering `commonest`, or in retrieval of results drawn at random.
  double baseline = 0;
  double balanced_baseline = 0;
  int commonest = 0;                  // the class with most training rows
  std::vector<double> repeats;        // each repeat's rate
  std::vector<ClassResult> by_class;  // in the order of the classes
  std::vector<GroupResult> by_group;

  // Classification.
  struct Confusion {
    int actual = 0;
    int predicted = 0;
    size_t count = 0;
  };
  std::vector<Confusion> confusion;  // the cells that are not 0
  std::vector<ImageVote> votes;      // for tiles: one for each test image
  std::optional<double> image_rate;  // the accuracy of `votes`
  std::optional<double> group_rate;  // the accuracy of the groups' votes
  double unfamiliar = 0;             // the share of the rows with that flag
  std::optional<Estimate> f1, kappa, auc, calibration_error;
  std::optional<int> positive;  // set for two classes
  std::optional<Estimate> sensitivity, specificity;
  std::vector<ClassCurve> curves;  // of the positive class, or of those with the lowest AUC
  std::vector<ReliabilityBin> reliability;  // the bins that are not empty

  // Retrieval.
  double recall = 0;
  double map = 0;  // the mean average precision
  PrecisionAtRecall precision_at_recall{};

  /// The rate to quote, and its baseline. They are the balanced ones if the classes are unbalanced.
  Estimate headline() const { return unbalanced ? balanced : Estimate{rate, interval}; }
  double headline_baseline() const { return unbalanced ? balanced_baseline : baseline; }
};

/// Refuses a name for the positive class unless it is one of exactly two classes, or empty.
void check_positive_class(std::string_view name, std::span<const std::string> classes);

/// Scores one prediction for each test row, given in the order of the repeats and then the rows.
Scores score_predictions(const LabelledRows& rows, std::span<const Prediction> predictions);

/// Scores one result for each test row. `depth` is how many results each query's precision counts,
/// and `curve_sum` is the sum of the queries' curves.
Scores score_queries(const LabelledRows& rows, std::span<const QueryResult> queries, size_t depth,
                     const PrecisionAtRecall& curve_sum);

/// The headline rate of one model less that of another, on the same test rows.
Estimate difference_of(const Scores& scores, const Scores& reference);

}  // namespace chromatex
