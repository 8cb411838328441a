#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/matrix.hpp"
#include "evaluation/interval.hpp"

// A "rate" is the accuracy in classification, and the precision of the first results in retrieval.
namespace chromatex {

/// What is known about a study's rows. `labels`, `groups` and `images` are indexed by row.
struct LabelledRows {
  std::span<const std::string> classes;
  std::span<const int> labels;  // positions in `classes`
  std::span<const int> groups;
  std::span<const int> images;  // the image that each tile was cut from; empty without tiles
  std::span<const int> train;   // the rows that trained the saved model
};

/// A classifier's answer for one test row.
struct Prediction {
  int row = 0;
  int predicted = 0;  // a class
  int nearest = 0;    // a training row
  float distance = 0;
  bool unfamiliar = false;
  std::vector<float> probabilities = {};  // one for each class of the study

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
};

/// How one model did on the test rows.
struct Scores {
  double rate = 0;
  std::optional<Interval> interval;   // absent where the test groups are too few for one
  double balanced = 0;                // the mean of the classes' rates
  std::vector<ClassResult> by_class;  // in the order of the classes

  struct Confusion {
    int actual = 0;
    int predicted = 0;
    size_t count = 0;
  };
  std::vector<Confusion> confusion;  // classification: the cells that are not 0
  std::vector<ImageVote> votes;      // classification of tiles: one for each test image
  std::optional<double> image_rate;  // the accuracy of `votes`

  double recall = 0;  // retrieval
  double map = 0;     // retrieval: the mean average precision
  PrecisionAtRecall precision_at_recall{};
};

/// Scores one prediction for each test row, given in the order of the rows.
Scores score_predictions(const LabelledRows& rows, std::span<const Prediction> predictions);

/// Scores one result for each test row. `depth` is how many results each query's precision counts,
/// and `curve_sum` is the sum of the queries' curves.
Scores score_queries(const LabelledRows& rows, std::span<const QueryResult> queries, size_t depth,
                     const PrecisionAtRecall& curve_sum);

/// The commonest prediction among an image's tiles. The closest tile breaks a tie.
ImageVote vote_of_tiles(std::span<const Prediction> tiles);

}  // namespace chromatex
