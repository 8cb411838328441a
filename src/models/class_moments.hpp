#pragma once

#include "models/scaler.hpp"

namespace chromatex {

/// The first two moments of each column, over some standardised training rows.
struct ClassMoments {
  std::vector<double> sizes;  // of the classes
  Matrix<double> means;       // a row for each class
  std::vector<double> mean_squares;
  std::vector<double> within_classes;  // the variance about the class means

  /// `scaler` must have been fitted on the same `positions`. Values are clipped to +-`limit`.
  /// Collective.
  ClassMoments(const Context& context, const TrainingRows& train, std::span<const int> positions,
               const Scaler& scaler, float limit);
};

}  // namespace chromatex
