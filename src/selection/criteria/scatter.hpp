#pragma once

#include <cmath>
#include <map>
#include <vector>

#include "selection/criteria/scatter_kernels.hpp"
#include "selection/training_columns.hpp"

namespace chromatex {

/// Parts of one feature's rows of the total and the within-class scatter matrix.
struct ScatterRow {
  std::vector<double> total;
  std::vector<double> within;
};

/// The scatter matrices of standardised features, computed only where they are needed. An element
/// of the total scatter is a correlation, so this class also holds the correlation limit.
/// A feature's values are those of its FeatureUnit::column.
class Scatter {
 public:
  /// Collective. Without `keep_rows`, row_over_share() is not available.
  Scatter(const ColumnShare& share, const TrainingColumns& columns, double max_correlation,
          bool keep_rows);

  /// Computes the rows of all newly replicated features, in one pass over the share.
  void update_replicated();

  Range share() const { return share_.range(); }
  bool varies(int feature) const { return moments_[feature].scale > 0; }
  /// The feature's diagonal element of the within-class scatter.
  double within(int feature) const { return moments_[feature].within; }
  /// A replicated feature's row over the share, with zeros up to a whole panel.
  const ScatterRow& row_over_share(int feature) const { return replicated_.at(feature).row; }
  /// For features that are held or replicated.
  ScatterRow row_over(int feature, const Indices& others) const;

  /// For each feature of the share, whether it varies, is new to `base` and is under the
  /// correlation limit with all of it.
  std::vector<char> allowed_with(const Indices& base) const;
  /// The same for one held feature.
  bool allowed_with(const Indices& base, int feature) const;

 private:
  /// (value - mean) * scale has unit length, or is 0 for a constant feature.
  struct Moments {
    double mean = 0;
    double scale = 0;
    double within = 0;
  };
  struct Replicated {
    ScatterRow row;
    Indices over_limit;  // positions in the share
  };

  std::vector<Moments> measure_share();
  const float* values_of(int feature) const;
  /// The feature's class means less its overall mean.
  std::vector<double> class_offsets(int feature) const;
  void compute_rows(const Indices& features);
  bool limited() const { return max_correlation_ < 1; }
  bool over_limit(double correlation) const { return std::abs(correlation) >= max_correlation_; }

  const ColumnShare& share_;
  const TrainingColumns& columns_;
  double max_correlation_;
  bool keep_rows_;
  std::vector<Moments> moments_;  // of all candidates
  Matrix<double> share_offsets_;  // class_offsets() of the share's features, a row for each class
  std::map<int, Replicated> replicated_;
};

}  // namespace chromatex
