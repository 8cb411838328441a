#include "evaluation/scores.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <ranges>

namespace chromatex {
namespace {

/// The mean of `value` over a range that is not empty.
double mean_over(auto&& range, auto value) {
  double sum = 0;
  double count = 0;
  for (const auto& item : range) {
    sum += std::invoke(value, item);
    ++count;
  }
  return sum / count;
}

/// The part that both tasks share. A prediction counts as a query with one result.
Scores score_rates(const LabelledRows& rows, std::span<const QueryResult> results, size_t depth) {
  Scores scores;
  for (const std::string& name : rows.classes) scores.by_class.push_back({name});
  for (int row : rows.train) ++scores.by_class[rows.labels[row]].train;
  std::vector<double> rates;
  Indices groups;
  for (const QueryResult& result : results) {
    rates.push_back(result.precision);
    groups.push_back(rows.groups[result.row]);
    ClassResult& entry = scores.by_class[rows.labels[result.row]];
    ++entry.test;
    entry.rate += result.precision;
    entry.recall += result.recall;
    entry.map += result.average_precision;
  }
  auto tested = scores.by_class | std::views::filter(&ClassResult::test);
  for (ClassResult& entry : tested) {
    for (double* sum : {&entry.rate, &entry.recall, &entry.map}) *sum /= entry.test;
  }
  scores.rate = mean_over(results, &QueryResult::precision);
  scores.balanced = mean_over(tested, &ClassResult::rate);
  scores.interval = interval_over_groups(rates, groups, static_cast<double>(depth));
  return scores;
}

void add_confusion(const LabelledRows& rows, std::span<const Prediction> predictions,
                   Scores& scores) {
  std::map<std::pair<int, int>, size_t> cells;
  std::vector<double> claimed(rows.classes.size());
  for (const Prediction& prediction : predictions) {
    ++cells[{rows.labels[prediction.row], prediction.predicted}];
    ++claimed[prediction.predicted];
  }
  for (const auto& [cell, count] : cells) {
    const auto [actual, predicted] = cell;
    scores.confusion.push_back({actual, predicted, count});
    std::optional<double>& precision = scores.by_class[predicted].precision;
    precision = actual == predicted ? count / claimed[actual] : precision.value_or(0);
  }
}

void add_image_votes(const LabelledRows& rows, std::span<const Prediction> predictions,
                     Scores& scores) {
  const auto same_image = [&](const Prediction& a, const Prediction& b) {
    return rows.images[a.row] == rows.images[b.row];
  };
  for (const auto tiles : predictions | std::views::chunk_by(same_image)) {
    scores.votes.emplace_back(vote_of_tiles(tiles)).actual = rows.labels[tiles[0].row];
  }
  scores.image_rate =
      mean_over(scores.votes, [](const ImageVote& vote) { return vote.predicted == vote.actual; });
}

}  // namespace

Scores score_predictions(const LabelledRows& rows, std::span<const Prediction> predictions) {
  std::vector<QueryResult> hits;
  for (const Prediction& prediction : predictions) {
    hits.push_back({prediction.row, prediction.predicted == rows.labels[prediction.row] ? 1. : 0.});
  }
  Scores scores = score_rates(rows, hits, 1);
  add_confusion(rows, predictions, scores);
  if (!rows.images.empty()) add_image_votes(rows, predictions, scores);
  return scores;
}

Scores score_queries(const LabelledRows& rows, std::span<const QueryResult> queries, size_t depth,
                     const PrecisionAtRecall& curve_sum) {
  Scores scores = score_rates(rows, queries, depth);
  scores.recall = mean_over(queries, &QueryResult::recall);
  scores.map = mean_over(queries, &QueryResult::average_precision);
  scores.precision_at_recall = curve_sum;
  for (double& precision : scores.precision_at_recall) precision /= queries.size();
  return scores;
}

ImageVote vote_of_tiles(std::span<const Prediction> tiles) {
  std::map<int, int> tallies;
  for (const Prediction& tile : tiles) ++tallies[tile.predicted];
  const Prediction& winner = *std::ranges::min_element(tiles, {}, [&](const Prediction& tile) {
    return std::pair(-tallies[tile.predicted], tile.distance);
  });
  return {tiles[0].row, winner.predicted,
          static_cast<double>(tallies[winner.predicted]) / tiles.size(), tiles.size()};
}

}  // namespace chromatex
