#pragma once

#include <array>
#include <span>
#include <vector>

#include "models/estimator.hpp"

namespace chromatex {

/// The share of the neighbours that have `label`.
double precision_of(std::span<const Neighbour> neighbours, int label, std::span<const int> labels);

/// The scores of a query's ranking of the whole index. A query with nothing to find scores 0.
struct RankingScore {
  double average_precision = 0;
  /// The best precision at a recall of at least 0, 0.1, ... 1.
  std::array<double, 11> precision_at_recall{};
};

std::vector<RankingScore> score_rankings(const FittedModel& model, const Matrix<float>& queries,
                                         std::span<const int> query_labels,
                                         const Matrix<float>& index, std::span<const int> labels);

}  // namespace chromatex
