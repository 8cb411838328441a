#include "api/cross_validator.hpp"

#include <algorithm>

#include "core/renumber.hpp"
#include "core/version.hpp"
#include "evaluation/rates.hpp"
#include "parallel/stop.hpp"

namespace chromatex {
namespace {

const std::string metric_prefix = "metric/";

/// Where each of `some` stands in the ascending `all`.
Indices positions_in(const Indices& all, const Indices& some) {
  Indices positions;
  for (int value : some) {
    positions.push_back(
        static_cast<int>(std::lower_bound(all.begin(), all.end(), value) - all.begin()));
  }
  return positions;
}

Matrix<float> some_columns(const Matrix<float>& matrix, const Indices& columns) {
  Matrix<float> part(matrix.rows(), columns.size());
  for (size_t row = 0; row < matrix.rows(); ++row) {
    for (size_t c = 0; c < columns.size(); ++c) part(row, c) = matrix(row, columns[c]);
  }
  return part;
}

/// Appends the `count` largest values, with zeros for any that are lacking.
void append_largest(std::vector<double>& field, const std::vector<float>& values, size_t count) {
  field.resize(field.size() + count);
  std::partial_sort_copy(values.begin(), values.end(), field.end() - count, field.end(),
                         std::greater());
}

}  // namespace

Grid::Grid(const StudyOptions& options) : shrinkages{0}, neighbours{1} {
  if (options.metric == MetricKind::lda) shrinkages = {3, 0.3, 0.03, 0.003, 0.0003};
  if (options.metric == MetricKind::lda && options.shrinkage) shrinkages = {*options.shrinkage};
  if (options.task == Task::classify) {
    neighbours = options.neighbours ? Indices{*options.neighbours} : Indices{1, 5, 15};
  }
}

struct CrossValidator::Placed {
  Metric metric;
  Embedding index;
  Embedding queries;
};

CrossValidator::CrossValidator(const StudyTable& table, const SplitPlan& design,
                               const StudyOptions& options)
    : table_(table),
      design_(design),
      options_(options),
      pool_(table.columns(), options),
      grid_(options) {}

Fingerprint CrossValidator::key(const Indices& rows) const {
  return Fingerprint::of(version, table_.key(rows), pick(design_.labels, rows),
                         pick(design_.groups, rows));
}

Fingerprint CrossValidator::method() const {
  return Fingerprint::of(options_.task, *options_.metric, options_.expand,
                         retrieves() ? options_.selection.top : 0,
                         retrieves() ? design_.compared_at : 0);
}

CrossValidator::Placed CrossValidator::place(Matrix<float> train_values, Matrix<float> held_values,
                                             const Indices& train, const Indices& features,
                                             const std::vector<double>& shrinkages) const {
  throw_if_stopped();
  const Indices columns = pool_.columns_for(features);
  Placed placed;
  placed.metric = Metric::fit({train_values, pick(design_.labels, train),
                               pick(table_.columns(), columns), positions_in(columns, features)},
                              {*options_.metric, retrieves(), shrinkages});
  if (held_values.rows() == 0) return placed;
  placed.index = placed.metric.embed(std::move(train_values));
  placed.queries = placed.metric.embed(std::move(held_values));
  for (size_t v = 0; v < placed.index.points.size() && options_.expand > 0; ++v) {
    Matrix<float>& index = placed.index.points[v];
    Matrix<float>& queries = placed.queries.points[v];
    queries = placed.metric.expand(queries, index, options_.expand);
    index = placed.metric.expand(index, index, options_.expand);
  }
  return placed;
}

Record CrossValidator::validate(const Indices& train, const Indices& held,
                                const std::vector<Indices>& subsets) const {
  Indices all_features;
  for (const Indices& subset : subsets)
    all_features.insert(all_features.end(), subset.begin(), subset.end());
  const Indices all_columns = pool_.columns_for(all_features);
  Matrix<float> values[] = {table_.read(train, all_columns), table_.read(held, all_columns)};
  const Indices labels = pick(design_.labels, train);
  const size_t depth = retrieves() ? design_.compared_at : grid_.neighbours.back();
  const size_t tail = tail_size(train.size() + held.size());
  Record record;
  for (const Indices& subset : subsets) {
    const Indices places = positions_in(all_columns, pool_.columns_for(subset));
    const auto part = [&](Matrix<float>& matrix) {
      return subsets.size() == 1 ? std::move(matrix) : some_columns(matrix, places);
    };
    const Placed placed = place(part(values[0]), part(values[1]), train, subset, grid_.shrinkages);
    for (size_t v = 0; v < grid_.shrinkages.size(); ++v) {
      throw_if_stopped();
      const Matrix<Neighbour> found =
          placed.metric.nearest(placed.queries.points[v], placed.index.points[v], depth);
      for (int count : grid_.neighbours) {
        double& hits = record["hits"].emplace_back();
        for (size_t q = 0; q < held.size(); ++q) {
          const int label = design_.labels[held[q]];
          hits += retrieves() ? precision_of(found.row(q), label, labels)
                              : vote(found.row(q), count, labels) == label;
        }
      }
      std::vector<float> distances;
      for (size_t q = 0; q < held.size(); ++q) distances.push_back(found(q, 0).distance);
      append_largest(record["far"], distances, tail);
      append_largest(record["strange"], placed.queries.novelty, tail);
    }
  }
  return record;
}

Record CrossValidator::test(const Indices& train, const Indices& test, const Indices& features,
                            double shrinkage, int neighbours, bool keep_metric) const {
  const Indices columns = pool_.columns_for(features);
  const Placed placed =
      place(table_.read(train, columns), table_.read(test, columns), train, features, {shrinkage});
  Record record{{"strange", to_field(placed.queries.novelty)}};
  if (keep_metric) {
    for (auto& [name, field] : placed.metric.save())
      record[metric_prefix + name] = std::move(field);
  }
  if (test.empty()) return record;
  const Matrix<float>& queries = placed.queries.points[0];
  const Matrix<float>& index = placed.index.points[0];
  const Indices labels = pick(design_.labels, train);
  const Matrix<Neighbour> found =
      placed.metric.nearest(queries, index, retrieves() ? options_.selection.top : neighbours);
  if (!retrieves()) {
    for (size_t q = 0; q < test.size(); ++q) {
      record["predicted"].push_back(vote(found.row(q), neighbours, labels));
      record["nearest"].push_back(found(q, 0).row);
      record["distance"].push_back(found(q, 0).distance);
    }
    return record;
  }
  const Indices wanted = pick(design_.labels, test);
  const std::vector<RankingScore> scores =
      score_rankings(placed.metric, queries, wanted, index, labels);
  std::vector<double>& curve = record["curve"] = std::vector<double>(11);
  for (size_t q = 0; q < test.size(); ++q) {
    record["precision"].push_back(precision_of(found.row(q), wanted[q], labels));
    record["average_precision"].push_back(scores[q].average_precision);
    for (size_t level = 0; level < curve.size(); ++level)
      curve[level] += scores[q].precision_at_recall[level];
  }
  return record;
}

Model CrossValidator::assemble(const Record& tested, const Indices& features,
                               const Indices& rows) const {
  const Indices columns = pool_.columns_for(features);
  Record metric;
  for (const auto& [name, field] : tested) {
    if (name.starts_with(metric_prefix)) metric[name.substr(metric_prefix.size())] = field;
  }
  Model model;
  model.columns = pick(table_.columns(), columns);
  model.metric = Metric::load(metric, columns.size());
  model.points = std::move(model.metric.embed(table_.read(rows, columns)).points[0]);
  model.expand = options_.expand;
  if (model.expand > 0)
    model.expanded = model.metric.expand(model.points, model.points, model.expand);
  if (design_.classes.empty()) return model;
  Renumbered classes = renumber(pick(design_.labels, rows));
  model.classes = pick(design_.classes, classes.originals);
  model.labels = std::move(classes.numbers);
  return model;
}

}  // namespace chromatex
