#pragma once

#include "linalg/byte_points.hpp"
#include "models/scaler.hpp"

namespace chromatex {

/// The number of columns in each run of one feature family.
std::vector<size_t> family_sizes(std::span<const Column> columns);

/// The training rows that the kernel model measures distances to, with the scaling that it applies
/// to every row first.
///
/// Each column is standardised, clipped at 6, and divided by (its within-class variance + 0.02).
/// Each family is then scaled so that the landmarks have a mean squared length of 1, and rounded to
/// 8 bits.
class Landmarks {
 public:
  /// The squared distances from some rows to the landmarks, as one matrix for each family.
  using Distances = std::vector<Matrix<double>>;

  /// `positions` are the landmarks among the training rows, and `sizes` the families' widths.
  /// Collective.
  Landmarks(const Context& context, const TrainingRows& train, const Indices& positions,
            const std::vector<size_t>& sizes);
  Landmarks(const Parameters& parameters, size_t columns);
  Parameters save() const;

  size_t size() const { return families_[0].points.size(); }
  size_t families() const { return families_.size(); }

  Distances distances_from(Matrix<float> rows) const;
  /// The same from the landmarks begin .. end - 1 themselves.
  Distances distances_from_landmarks(size_t begin, size_t end) const;

  /// The sum of the families' squared distances under these weights. Without weights, as for
  /// selected features, the squared distance is multiplied by 4.
  Matrix<double> weighted_sum(const Distances& distances, std::span<const double> weights) const;

 private:
  struct Family {
    size_t first;  // column
    /// The squared length, after scaling, of a difference of 1 in one byte.
    double unit;
    BytePoints points;
  };

  /// One matrix for each family.
  std::vector<Matrix<uint8_t>> to_bytes(Matrix<float> rows) const;

  Scaler scaler_;
  std::vector<float> gains_;  // from a clipped, standardised value to its byte
  std::vector<Family> families_;
};

}  // namespace chromatex
