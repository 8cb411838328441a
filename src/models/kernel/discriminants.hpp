#pragma once

#include "models/kernel/landmarks.hpp"

namespace chromatex {

/// Class scores as linear functions of a row's kernel values to the landmarks.
struct KernelDiscriminants {
  Matrix<float> coefficients;  // a row for each class
  std::vector<float> intercepts;

  static auto fields(auto& self) { return std::tie(self.coefficients, self.intercepts); }
};

/// The kernel values of rows with these weighted squared distances.
Matrix<double> kernel_values(Matrix<double> squared_distances);

/// Shrinkage discriminants for each setting. `positions` are the landmarks among the training rows.
///
/// With k a row's kernel values, S their within-class covariance, and G the landmarks' own kernel
/// values, a class's axis is (S + shrinkage G)^-1 (its mean k - the mean of all classes' means).
/// Its score is minus half the squared distance to its mean, up to a constant for each row, in
/// units of the spread of the means.
///
/// The fit needs only sums over rows. The ranks stream through their shares in blocks, and add up
/// their sums, which are whole numbers and therefore exact in any order. Collective.
std::vector<KernelDiscriminants> fit_kernel_discriminants(
    const Context& context, const TrainingRows& train, const Landmarks& landmarks,
    const Indices& positions, std::span<const Hyperparameters> settings);

}  // namespace chromatex
