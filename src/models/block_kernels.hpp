#pragma once

#include <cstddef>
#include <span>

namespace chromatex {

/// How two values of a unit make a term, and how a block's terms make its distance.
enum class TermKind {
  squared,    // the sum of squared differences
  euclidean,  // its square root
  absolute,   // the sum of absolute differences
  colour      // the dominant-colour distance
};

/// A unit's coordinates lie in planes of one value a point: a colour cell's are its share and its
/// centroid. A plane is padded to a multiple of this many points.
constexpr size_t plane_step = 16;
constexpr size_t plane_count(TermKind kind) { return kind == TermKind::colour ? 4 : 1; }

/// Distances are computed in tiles: element [row * tile_width() + lane] is between the points
/// `begin + row` and `first_lane + lane`. The width divides plane_step.
size_t tile_width();

/// Which part of a tile to compute.
struct TileSpan {
  size_t stride;      // from one plane of a unit to the next
  size_t first_lane;  // a multiple of the width
  size_t begin;       // rows; multiples of plane_step
  size_t end;
};

/// out = start + the terms of `units`, each given by its first plane. A null `start` is 0.
void add_terms(TermKind kind, std::span<const float* const> units, const TileSpan& span,
               const float* start, float* out);

/// out = start + weight * the distance that belongs to each of `count` sums of terms.
void add_block(TermKind kind, float weight, const float* sums, size_t count, const float* start,
               float* out);

/// One unit's terms between point i of `left` and point i of `right`, which are planes of `count`.
void pair_terms(TermKind kind, const float* left, const float* right, size_t count, float* out);

/// The sum of the block's distance over `count` pairs, given each unit's pair_terms().
double sum_of_distances(TermKind kind, std::span<const float* const> terms, size_t count);

}  // namespace chromatex
