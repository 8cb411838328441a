#include "models/predictor.hpp"

#include <algorithm>

#include "linalg/rows.hpp"

namespace chromatex {

int majority(std::span<const int> labels) {
  thread_local Indices counts;
  counts.resize(std::max<size_t>(counts.size(), std::ranges::max(labels) + 1));
  for (int label : labels) ++counts[label];
  const int winner = *std::ranges::max_element(labels, {}, [](int label) { return counts[label]; });
  for (int label : labels) counts[label] = 0;
  return winner;
}

int vote(std::span<const Neighbour> neighbours, size_t count, std::span<const int> labels) {
  thread_local Indices voters;
  voters.resize(std::min(count, neighbours.size()));
  for (size_t k = 0; k < voters.size(); ++k) voters[k] = labels[neighbours[k].row];
  return majority(voters);
}

Matrix<float> Predictor::positions(Embedding& embedding) const {
  const Matrix<float>& scores = embedding.scores;
  if (scores.columns() == 0) return std::move(embedding.positions);
  Matrix<float> both(scores.rows(), scores.columns() + embedding.positions.columns());
  for (size_t row = 0; row < both.rows(); ++row) {
    const std::vector<float> probabilities = calibration.probabilities(scores.row(row));
    copy_at_length(std::span(probabilities), 1, both.row(row).data());
    std::ranges::copy(embedding.positions.row(row), both.row(row).data() + scores.columns());
  }
  return both;
}

Matrix<float> Predictor::expanded_queries(Matrix<float> queries) const {
  if (expand == 0) return queries;
  const Matrix<Neighbour> found = model->nearest(queries, points, expand);
  const double length = model->has_unit_length() && points.columns() > 1 ? 1 : 0;
  for (size_t q = 0; q < queries.rows(); ++q) {
    // Rows are added in order, so that queries with the same neighbours come out equal.
    Indices rows;
    for (const Neighbour& neighbour : found.row(q)) rows.push_back(neighbour.row);
    std::ranges::sort(rows);
    std::vector<double> mean(points.columns());
    for (int row : rows) {
      for (size_t c = 0; c < mean.size(); ++c) mean[c] += double{points(row, c)} / rows.size();
    }
    copy_at_length(std::span(mean), length, queries.row(q).data());
  }
  return queries;
}

std::vector<Match> Predictor::match(Embedding embedding, size_t count) const {
  const Matrix<Neighbour> found = points.rows() == 0
                                      ? std::move(embedding.nearest)
                                      : model->nearest(expanded_queries(positions(embedding)),
                                                       index(), std::max<size_t>(count, voters));
  std::vector<Match> matches(found.rows());
  for (size_t row = 0; row < matches.size(); ++row) {
    Match& match = matches[row];
    match.neighbours.assign_range(found.row(row));
    match.novelty = embedding.novelty[row];
    match.unfamiliar =
        match.neighbours[0].distance > familiarity.distance || match.novelty > familiarity.novelty;
    if (embedding.scores.columns() > 0) {
      match.probabilities = calibration.probabilities(embedding.scores.row(row));
      match.predicted =
          int(std::ranges::max_element(match.probabilities) - match.probabilities.begin());
      match.probabilities.resize(classes);
    } else if (classes > 0) {
      const size_t votes = std::min<size_t>(voters, found.columns());
      match.predicted = vote(match.neighbours, votes, labels);
      match.probabilities.resize(classes);
      for (size_t k = 0; k < votes; ++k) ++match.probabilities[labels[match.neighbours[k].row]];
      for (float& share : match.probabilities) share /= static_cast<float>(votes);
    }
    match.neighbours.resize(std::min(count, found.columns()));
  }
  return matches;
}

}  // namespace chromatex
