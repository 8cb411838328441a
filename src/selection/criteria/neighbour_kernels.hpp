// Kernels on tiles of distances (models/block_kernels.hpp) whose lanes are queries.
#pragma once

#include <cstdint>

#include "models/block_kernels.hpp"

namespace chromatex {

/// Arrays over the padded rows.
struct NeighbourRows {
  size_t count;  // with the padding
  size_t depth;  // the number of neighbours that are counted
  const int* labels;
  const int* groups;
  const int* precedence;  // of two rows at one distance, the lower is nearer
  const int* counted;     // 0 for a row that is no query, else 1
};

/// One tile's queries, and the order in which they visit the rows, a step of plane_step at a time.
struct NeighbourTile {
  size_t first_query;
  const int* order;
  /// For each step and lane, the least base distance to a row of this step or a later one.
  const float* bounds;
  /// Scratch space for the kernel: a tile, a row number for each row, and `depth` rows of a tile.
  int32_t* kept;
  int* kept_rows;
  int32_t* nearest;
};

/// The distance rest + weight * (the block's distance for sums + the unit's term).
/// A `squared` unit has no other blocks beside it, so its distance is sums + its term.
struct TrialDistance {
  TermKind kind;
  const float* rest;
  const float* sums;
  float weight;
  const float* unit = nullptr;  // its first plane; null for no term
  /// The distance is at least this times the base distance. With 0, no bounds are read.
  float shrink = 0;
};

/// Fills a tile from `first_row` on with 0, or infinity where the row is in the query's group or is
/// padding.
void exclude_own_groups(const NeighbourRows& rows, size_t real_rows, size_t first_query,
                        size_t first_row, float* out);

/// The number of the queries' `depth` nearest rows that have their query's label. Leaves the
/// distances of the last of them, as bits, in row depth - 1 of tile.nearest.
int64_t count_hits(const NeighbourRows& rows, const NeighbourTile& tile,
                   const TrialDistance& trial);

/// After count_hits() on the tile `base`: for each row, by how much it misses being among the
/// nearest of any query, as the bits of a float that is not negative.
void margins(const NeighbourRows& rows, const NeighbourTile& tile, const float* base,
             uint32_t* out);

/// Computes tile.bounds for tile.order.
void bound_steps(const NeighbourRows& rows, const NeighbourTile& tile, const float* base,
                 float* bounds);

}  // namespace chromatex
