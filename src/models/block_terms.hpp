// What the `blocks` metric and the criteria that select for it share: a unit's coordinates, a
// block's weight, and the sum of the blocks.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "models/block_kernels.hpp"
#include "models/feature_units.hpp"

namespace chromatex {

TermKind term_kind(Block block);

constexpr size_t padded_plane(size_t points) {
  return (points + plane_step - 1) / plane_step * plane_step;
}

/// One block of a subset's distance.
struct BlockTerms {
  TermKind kind = TermKind::squared;
  float weight = 0;
  std::vector<const float*> units;  // their first planes
};

/// Adds the blocks' weighted distances to `tile`, which starts at row span.begin.
void add_distances(std::span<const BlockTerms> blocks, const TileSpan& span, float* tile);

/// coordinate = (value - offset) * factor
struct UnitScaling {
  double offset = 0;
  double factor = 1;
};

/// Scales to z-scores, except for histograms and colours. A constant
/// becomes 0.
UnitScaling fit_scaling(TermKind kind, std::span<const float> values);

/// The values of one table column, for all the points.
using ColumnValues = std::function<const float*(int column)>;

/// The unit's planes, end to end and padded with zeros.
std::vector<float> unit_planes(const FeatureUnit& unit, TermKind kind, UnitScaling scaling,
                               const ColumnValues& column, size_t points);

/// The pairs of training rows over which a block's distance is averaged: all, or a sample that
/// depends on the number of rows alone.
class PairSample {
 public:
  /// Training row r is point places[r] of the planes.
  explicit PairSample(const Indices& places);

  std::vector<float> terms(TermKind kind, const std::vector<float>& planes) const;
  /// 1 / the mean distance of the block whose units have these terms(); 0 if that mean is.
  float weight(TermKind kind, std::span<const float* const> terms) const;

 private:
  Indices left_;
  Indices right_;
};

}  // namespace chromatex
