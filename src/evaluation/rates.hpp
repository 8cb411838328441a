#pragma once

#include <array>
#include <span>
#include <vector>

#include "models/metric.hpp"

namespace chromatex {

/// The commonest label; among equals, the one that comes first.
int majority(std::span<const int> labels);

/// The majority label of the first `count` neighbours.
int vote(std::span<const Neighbour> neighbours, size_t count, std::span<const int> labels);

/// The share of the neighbours that have `label`.
double precision_of(std::span<const Neighbour> neighbours, int label, std::span<const int> labels);

/// What a query's whole ranking of the index says. A query with nothing to find scores 0.
struct RankingScore {
  double average_precision = 0;
  /// The best precision at a recall of at least 0, 0.1, ... 1.
  std::array<double, 11> precision_at_recall{};
};

std::vector<RankingScore> score_rankings(const Metric& metric, const Matrix<float>& queries,
                                         std::span<const int> query_labels,
                                         const Matrix<float>& index, std::span<const int> labels);

}  // namespace chromatex
