#include "evaluation/scoring/ranking.hpp"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <bit>

#include "linalg/rows.hpp"
#include "parallel/stop.hpp"
#include "parallel/threads.hpp"

namespace chromatex {
namespace {

RankingScore score_ranking(std::span<const float> distances, int label, std::span<const int> labels,
                           std::vector<uint64_t>& keys) {
  // Non-negative floats order as their bits do. The lowest bit says whether the row is relevant.
  keys.resize(labels.size());
  uint64_t last_hit = 0;
  size_t relevant = 0;
  for (size_t row = 0; row < keys.size(); ++row) {
    const bool hit = labels[row] == label;
    const auto bits = std::bit_cast<uint32_t>(std::max(0.0F, distances[row]));
    keys[row] = uint64_t{bits} << 32 | row << 1 | uint64_t{hit};
    last_hit = std::max(last_hit, hit ? keys[row] : 0);
    relevant += hit;
  }
  RankingScore score;
  if (relevant == 0) return score;
  std::erase_if(keys, [&](uint64_t key) { return key > last_hit; });
  thread_local const hwy::Sorter sorter;
  sorter(keys.data(), keys.size(), hwy::SortAscending());
  size_t hits = 0;
  for (size_t place = 0; place < keys.size(); ++place) {
    if ((keys[place] & 1) == 0) continue;
    const double precision = static_cast<double>(++hits) / (place + 1);
    score.average_precision += precision / relevant;
    double& best = score.precision_at_recall[10 * hits / relevant];
    best = std::max(best, precision);
  }
  auto& curve = score.precision_at_recall;
  for (size_t level = 10; level > 0; --level) {
    curve[level - 1] = std::max(curve[level - 1], curve[level]);
  }
  return score;
}

}  // namespace

double precision_of(std::span<const Neighbour> neighbours, int label, std::span<const int> labels) {
  const auto hits = std::count_if(neighbours.begin(), neighbours.end(),
                                  [&](const Neighbour& near) { return labels[near.row] == label; });
  return static_cast<double>(hits) / neighbours.size();
}

std::vector<RankingScore> score_rankings(const FittedModel& model, const Matrix<float>& queries,
                                         std::span<const int> query_labels,
                                         const Matrix<float>& index, std::span<const int> labels) {
  std::vector<RankingScore> scores(queries.rows());
  parallel_runs(queries.rows(), 32, [&](size_t begin, size_t end) {
    throw_if_stopped();
    const Matrix<float> distances = model.ranking_keys(row_range(queries, begin, end), index);
    std::vector<uint64_t> keys;
    for (size_t q = begin; q < end; ++q) {
      scores[q] = score_ranking(distances.row(q - begin), query_labels[q], labels, keys);
    }
  });
  return scores;
}

}  // namespace chromatex
