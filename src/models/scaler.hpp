#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "models/estimator.hpp"

namespace chromatex {

/// Maps each column by x -> (f(x) - offset) * scale, where f is the signed square root or the
/// identity. A column that was constant in training has the scale 0.
struct Scaler {
  std::vector<uint8_t> takes_root;
  std::vector<float> offset;
  std::vector<float> scale;

  /// The training rows come out in 0..1.
  static Scaler fit_range(const TrainingRows& train);
  /// The training rows at `positions` come out with mean 0 and deviation 1, after the root of
  /// each column that asks for one. Collective.
  static Scaler fit_standard(const Communicator& comm, const TrainingRows& train,
                             std::span<const int> positions);

  /// `roots` holds for all columns of a file that does not list them.
  static Scaler load(const Parameters& parameters, size_t columns, bool roots);
  Parameters save() const;

  void apply(Matrix<float>& rows) const;

  /// apply() gives nothing beyond this, so that squared distances stay finite.
  static constexpr float far = 1e8F;
};

/// The columns that a thread takes at a time when it sums down the rows.
constexpr size_t column_run = 512;

/// Keeps a column that barely varies within classes from taking over.
constexpr double variance_floor = 0.02;

inline float clipped(float value, float limit) { return std::max(-limit, std::min(limit, value)); }

}  // namespace chromatex
