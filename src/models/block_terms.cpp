#include "models/block_terms.hpp"

#include <algorithm>
#include <cmath>

#include "core/random.hpp"

namespace chromatex {

TermKind term_kind(Block block) {
  if (block == Block::colours) return TermKind::colour;
  return block == Block::histogram ? TermKind::absolute : TermKind::euclidean;
}

void add_distances(std::span<const BlockTerms> blocks, const TileSpan& span, float* tile) {
  constexpr size_t cached_rows = 64;
  alignas(64) float sums[cached_rows * plane_step];
  const size_t width = tile_width();
  for (TileSpan part = span; part.begin < span.end; part.begin += cached_rows) {
    part.end = std::min(span.end, part.begin + cached_rows);
    float* out = tile + (part.begin - span.begin) * width;
    for (const auto& [kind, weight, units] : blocks) {
      if (units.empty()) continue;
      add_terms(kind, units, part, nullptr, sums);
      add_block(kind, weight, sums, (part.end - part.begin) * width, out, out);
    }
  }
}

UnitScaling fit_scaling(TermKind kind, std::span<const float> values) {
  if (kind == TermKind::absolute || kind == TermKind::colour) return {};
  const auto [least, most] = std::ranges::minmax(values);
  if (least == most) return {least, 0};
  const auto count = static_cast<double>(values.size());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  double squares = 0;
  for (float value : values) squares += (value - mean) * (value - mean);
  return {mean, std::sqrt(count / squares)};
}

std::vector<float> unit_planes(const FeatureUnit& unit, TermKind kind, UnitScaling scaling,
                               const ColumnValues& column, size_t points) {
  const size_t stride = padded_plane(points);
  std::vector<float> planes(plane_count(kind) * stride);
  // A histogram's bins add up in the one plane. A centroid's columns get the planes after the
  // first.
  size_t centroid_plane = 0;
  for (int need : unit.needs) {
    const bool centroid = kind == TermKind::colour && need != unit.column;
    float* plane = planes.data() + (centroid ? ++centroid_plane : 0) * stride;
    const float* values = column(need);
    // The bounds keep every sum of terms finite and not negative.
    const bool share = kind == TermKind::colour && !centroid;
    const double least = share ? 0 : -1e15;
    const double most = share ? 1 : 1e15;
    for (size_t at = 0; at < points; ++at) {
      plane[at] += static_cast<float>(
          std::clamp((values[at] - scaling.offset) * scaling.factor, least, most));
    }
  }
  return planes;
}

PairSample::PairSample(const Indices& places) {
  constexpr size_t most_pairs = 2048;
  const size_t rows = places.size();
  const auto add = [&](size_t left, size_t right) {
    left_.push_back(places[left]);
    right_.push_back(places[right]);
  };
  if (rows * (rows - 1) / 2 <= most_pairs) {
    for (size_t left = 0; left < rows; ++left) {
      for (size_t right = 0; right < left; ++right) add(left, right);
    }
    return;
  }
  // Each round pairs the neighbours of a random ring of the rows, so that all rows weigh alike.
  RandomStream random(0, "training pairs");
  Indices ring = first_indices(rows);
  for (size_t pair = 0; pair < most_pairs; ++pair) {
    if (pair % rows == 0) random.shuffle(ring);
    add(ring[pair % rows], ring[(pair + 1) % rows]);
  }
}

std::vector<float> PairSample::terms(TermKind kind, const std::vector<float>& planes) const {
  const size_t count = padded_plane(left_.size());
  const size_t stride = planes.size() / plane_count(kind);
  std::vector<float> left(plane_count(kind) * count);
  std::vector<float> right(left.size());
  for (size_t plane = 0; plane < plane_count(kind); ++plane) {
    for (size_t pair = 0; pair < left_.size(); ++pair) {
      left[plane * count + pair] = planes[plane * stride + left_[pair]];
      right[plane * count + pair] = planes[plane * stride + right_[pair]];
    }
  }
  std::vector<float> terms(count);
  pair_terms(kind, left.data(), right.data(), count, terms.data());
  return terms;
}

float PairSample::weight(TermKind kind, std::span<const float* const> terms) const {
  const double sum = sum_of_distances(kind, terms, padded_plane(left_.size()));
  return sum > 1e-15 ? static_cast<float>(static_cast<double>(left_.size()) / sum) : 0;
}

}  // namespace chromatex
