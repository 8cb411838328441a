#pragma once

#include <limits>
#include <memory>

#include "models/calibration.hpp"
#include "models/estimator.hpp"

namespace chromatex {

/// A row is unfamiliar if it exceeds either limit.
struct Familiarity {
  double distance = std::numeric_limits<double>::infinity();  // to the nearest indexed row
  double novelty = std::numeric_limits<double>::infinity();
};

/// What a Predictor says about one row.
struct Match {
  std::vector<Neighbour> neighbours;  // indexed rows, nearest first
  int predicted = 0;
  std::vector<float> probabilities;  // one for each class; none without labels
  float novelty = 0;
  bool unfamiliar = false;

  static auto fields(auto& self) {
    return std::tie(self.neighbours, self.predicted, self.probabilities, self.novelty,
                    self.unfamiliar);
  }
};

/// A fitted model with an index of rows: all that it takes to classify a row, or find its like.
/// Testing, `predict`, `query` and `evaluate` all go through it, so they give the same answers.
struct Predictor {
  std::shared_ptr<const FittedModel> model;
  Calibration calibration = {};
  int voters = 1;
  /// Query expansion: each position becomes the mean of this many nearest indexed positions.
  int expand = 0;
  Familiarity familiarity = {};

  size_t classes = 0;
  Indices labels = {};          // of the indexed rows; empty without labels
  Matrix<float> points = {};    // their positions; empty if the model searches its own landmarks
  Matrix<float> expanded = {};  // `points` after query expansion, if that is on

  /// The positions that are searched. A model's class probabilities come first, at unit length.
  Matrix<float> positions(Embedding& embedding) const;
  /// `queries` after query expansion.
  Matrix<float> expanded_queries(Matrix<float> queries) const;
  const Matrix<float>& index() const { return expand > 0 ? expanded : points; }

  /// Each match has `count` neighbours, or all indexed rows if those are fewer.
  std::vector<Match> match(Embedding embedding, size_t count) const;
  std::vector<Match> predict(Matrix<float> rows, size_t count) const {
    return match(std::move(model->embed(std::move(rows), count)[0]), count);
  }
};

/// The commonest label. Among equals, the one that comes first wins.
int majority(std::span<const int> labels);

/// The majority label of the first `count` neighbours.
int vote(std::span<const Neighbour> neighbours, size_t count, std::span<const int> labels);

}  // namespace chromatex
