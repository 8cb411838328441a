// The members of CrossValidator that apply a trained model to test rows.
#include <algorithm>

#include "evaluation/cross_validator.hpp"
#include "evaluation/scoring/ranking.hpp"

namespace chromatex {
namespace {

/// A model's values for its own classes, as values for all `count` classes of the study. The others
/// get 0.
std::vector<float> for_all_classes(std::span<const float> values, const Indices& classes,
                                   size_t count) {
  std::vector<float> all(count);
  for (size_t k = 0; k < values.size(); ++k) all[classes[k]] = values[k];
  return all;
}

}  // namespace

std::vector<Match> CrossValidator::match(const Context& context, const TrainedModel& model,
                                         const Indices& rows, size_t count) const {
  return map_blocks(
      context.comm, rows.size(), rows_in_block(model.columns.size()), [&](Range block) {
        return model.predictor.predict(
            data.table.read(std::span(rows).subspan(block.begin, block.size()), model.columns),
            count);
      });
}

TestResult CrossValidator::test(const Context& context, const TrainedModel& model,
                                const Indices& rows) const {
  const Predictor& predictor = model.predictor;
  const SplitPlan& plan = data.plan;
  TestResult result;
  if (!retrieves()) {
    for (const auto& [row, found] : std::views::zip(rows, match(context, model, rows, 1))) {
      const Neighbour& nearest = found.neighbours[0];
      result.predictions.push_back({.row = row,
                                    .predicted = model.classes[found.predicted],
                                    .nearest = model.indexed[nearest.row],
                                    .distance = nearest.distance,
                                    .unfamiliar = found.unfamiliar,
                                    .probabilities = for_all_classes(
                                        found.probabilities, model.classes, plan.classes.size())});
    }
    return result;
  }
  const Indices index_labels = pick(plan.labels, model.indexed);
  std::vector<double> relevant(plan.classes.size());
  for (int label : index_labels) ++relevant[label];
  struct Ranked {
    QueryResult query;
    PrecisionAtRecall curve;
  };
  const auto rank = [&](Range block) {
    const std::span<const int> asked = std::span(rows).subspan(block.begin, block.size());
    const Indices wanted = pick(plan.labels, asked);
    auto embeddings = predictor.model->embed(data.table.read(asked, model.columns), 0);
    const Matrix<float> queries = predictor.expanded_queries(predictor.positions(embeddings[0]));
    const auto found = predictor.model->nearest(queries, predictor.index(), options.selection.top);
    const std::vector<RankingScore> scores =
        score_rankings(*predictor.model, queries, wanted, predictor.index(), index_labels);
    std::vector<Ranked> ranked;
    for (size_t q = 0; q < asked.size(); ++q) {
      const double precision = precision_of(found.row(q), wanted[q], index_labels);
      const double recall = precision * found.columns() / std::max(1.0, relevant[wanted[q]]);
      ranked.push_back({{asked[q], precision, recall, scores[q].average_precision},
                        scores[q].precision_at_recall});
    }
    return ranked;
  };
  const size_t block = rows_in_block(model.columns.size());
  for (const auto& [query, curve] : map_blocks(context.comm, rows.size(), block, rank)) {
    result.queries.push_back(query);
    for (size_t level = 0; level < curve.size(); ++level) result.curve_sum[level] += curve[level];
  }
  return result;
}

std::vector<TestResult::RateSum> CrossValidator::robustness(const Context& context,
                                                            const TrainedModel& model,
                                                            const Indices& rows) const {
  std::vector<Indices> versions = {{}};
  for (const auto& [kind, name] : robustness_checks)
    versions.push_back(data.alterations_of(rows, kind));
  versions[0] = data.origins_of(versions.back());
  if (versions[0].empty()) return {};
  const Indices index_labels = data.labels_of(model.indexed);
  std::vector<TestResult::RateSum> sums;
  for (const Indices& altered : versions) {
    double sum = 0;
    const std::vector<Match> matches =
        match(context, model, altered, retrieves() ? options.selection.top : 1);
    for (const auto& [found, label] : std::views::zip(matches, data.labels_of(altered))) {
      sum += retrieves() ? precision_of(found.neighbours, label, index_labels)
                         : model.classes[found.predicted] == label;
    }
    sums.push_back({sum, altered.size()});
  }
  return sums;
}

}  // namespace chromatex
