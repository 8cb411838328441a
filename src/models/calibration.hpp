#pragma once

#include <span>
#include <tuple>
#include <vector>

#include "core/matrix.hpp"

namespace chromatex {

/// Turns class scores into probabilities under equal priors: softmax(slope * scores + offsets).
/// The slope is the inverse of a temperature. A class whose score is -infinity gets 0.
struct Calibration {
  /// Suits the kernel model's scores where there are no held-out rows to fit it on.
  double slope = 8;
  /// One for each class, or none.
  std::vector<double> offsets = {};

  /// The maximum-likelihood fit to the scores of held-out rows, in which each class weighs the
  /// same. A ridge keeps the offsets small. A row whose own class scores -infinity is ignored.
  static Calibration fit(const Matrix<float>& scores, std::span<const int> labels);

  /// The same calibration for some of the classes.
  Calibration for_classes(std::span<const int> classes) const {
    return {slope, offsets.empty() ? offsets : pick(offsets, classes)};
  }

  std::vector<float> probabilities(std::span<const float> scores) const;
  /// Each row's squared error of its probabilities, weighted so that all classes count the same.
  std::vector<double> brier_scores(const Matrix<float>& scores, std::span<const int> labels) const;

  static auto fields(auto& self) { return std::tie(self.slope, self.offsets); }
};

}  // namespace chromatex
