#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/record.hpp"
#include "linalg/neighbours.hpp"
#include "models/block_metric.hpp"
#include "models/scaler.hpp"

namespace chromatex {

enum class MetricKind { range, blocks, lda, pca };

inline bool is_projection(MetricKind kind) {
  return kind == MetricKind::lda || kind == MetricKind::pca;
}

struct MetricOptions {
  MetricKind kind = MetricKind::lda;
  bool retrieval = false;
  /// `lda` is fitted for each of these at once, since they share most of the work.
  std::vector<double> shrinkages = {0.3};
};

struct TrainingRows {
  Matrix<float> values;
  Indices labels;  // for `lda`
  std::vector<Column> columns;
  Indices chosen;  // the columns that name the chosen units, for `blocks`
};

/// Rows placed by a Metric. A row's place depends on that row alone.
struct Embedding {
  std::vector<Matrix<float>> points;  // one matrix for each shrinkage
  /// Root mean square of a row's standardised features, for metrics that project: a projection can
  /// put a foreign image close to a class.
  std::vector<float> novelty;
};

/// A distance between rows of features, learned from training rows.
class Metric {
 public:
  static Metric fit(TrainingRows train, const MetricOptions& options);

  /// Refuses a record that is not a whole metric for rows of `columns` columns.
  static Metric load(const Record& record, size_t columns);
  /// Keeps the first shrinkage.
  Record save() const;

  size_t dimensions() const;
  Embedding embed(Matrix<float> rows) const;

  /// Each query's `count` nearest rows of `index`, or all if there are fewer, nearest first.
  Matrix<Neighbour> nearest(const Matrix<float>& queries, const Matrix<float>& index,
                            size_t count) const;

  /// For queries begin .. end - 1, a row of numbers that order `index` as the distances do.
  Matrix<float> remoteness(const Matrix<float>& queries, size_t begin, size_t end,
                           const Matrix<float>& index) const;

  /// Query expansion: each point becomes the mean of its `count` nearest rows of `index`, at unit
  /// length under `lda` and `pca`.
  Matrix<float> expand(const Matrix<float>& points, const Matrix<float>& index, size_t count) const;

 private:
  /// Some of the axes, whose coordinates are scaled to `length` unless that is 0.
  struct Part {
    size_t first = 0;
    size_t count = 0;
    double length = 0;
  };

  void learn_axes(TrainingRows& train, const MetricOptions& options);
  static void place(const Matrix<double>& coordinates, const std::vector<Part>& parts, size_t top,
                    Matrix<float>& points);
  static size_t width_of(const std::vector<Part>& parts);
  bool projects() const { return !variants_.empty(); }

  std::optional<BlockMetric> blocks_;
  Scaler scaler_;
  Matrix<float> axes_;
  std::vector<std::vector<Part>> variants_;
};

}  // namespace chromatex
