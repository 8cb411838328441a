#pragma once

#include <functional>
#include <vector>

#include "core/aligned.hpp"
#include "models/block_terms.hpp"
#include "selection/criteria/criterion.hpp"
#include "selection/criteria/neighbour_kernels.hpp"

namespace chromatex {

/// The training rows as queries against the rows of other groups.
class Queries {
 public:
  Queries(const TrainingColumns& columns, size_t depth);
  Queries(const Queries&) = delete;
  Queries& operator=(const Queries&) = delete;

  size_t count() const { return count_; }
  const NeighbourRows& rows() const { return rows_; }
  /// The queries of a part: whole tiles.
  Range of(Part part) const;
  /// What a part's hits add to the mean precision.
  double precision(int64_t hits, Part part) const;

 private:
  size_t count_;
  Indices labels_;
  Indices groups_;
  Indices precedence_;
  Indices counted_;
  NeighbourRows rows_;
  /// A query with no more than `depth` rows to choose from gets them all, under any subset.
  double fixed_precisions_ = 0;
};

/// The distances from a few queries to all rows under one subset, the base, and the hits under that
/// subset and those next to it. One thread moves it from tile to tile.
class QueryTile {
 public:
  QueryTile(const Queries& queries, const std::vector<BlockTerms>& base);

  /// The base's hits for the queries of a part.
  int64_t hits_of(Range part);

  /// Prepares for the calls below, for the queries from `first_query` on.
  void move_to(size_t first_query);

  /// The hits with one more unit in a block, whose weight then is `weight`.
  int64_t hits_with(size_t block, const float* unit, float weight);
  /// Adds to hits[u] the hits without unit u of a block, whose weight then is weights[u], for each
  /// u in `wanted`.
  void add_hits_without(size_t block, Range wanted, const float* weights, int64_t* hits);

 private:
  void begin_tile(size_t first_query);
  int64_t base_hits();
  void order_rows();
  float* tile(size_t index);
  float* sums(size_t block);
  void add_blocks_but(size_t block, float* out);
  const float* rest(size_t block);
  void sum_terms(size_t block, Range units, const float* start, float* out) const;
  void leave_out(size_t block, Range units, Range wanted, const float* others, size_t spare,
                 const std::function<void(size_t unit, const float* sums)>& take);

  const Queries& queries_;
  const std::vector<BlockTerms>& base_;
  size_t width_;
  size_t size_;  // of a tile
  std::vector<Aligned<float>> tiles_;
  size_t rest_of_ = 0;  // the block whose rest() is in its tile
  Indices order_;
  Indices kept_rows_;
  Aligned<float> bounds_;
  Aligned<int32_t> kept_;
  Aligned<int32_t> nearest_;
  NeighbourTile view_;
};

}  // namespace chromatex
