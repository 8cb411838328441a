#include "models/block_metric.hpp"

#include <algorithm>
#include <cmath>

#include "core/error.hpp"
#include "parallel/threads.hpp"

namespace chromatex {
namespace {

std::vector<float> column_of(const Matrix<float>& rows, int column) {
  std::vector<float> values(rows.rows());
  for (size_t row = 0; row < rows.rows(); ++row) values[row] = rows(row, column);
  return values;
}

std::vector<float> planes_of(const FeatureUnit& unit, UnitScaling scaling,
                             const Matrix<float>& rows) {
  std::vector<float> values;
  const auto column = [&](int need) { return (values = column_of(rows, need)).data(); };
  return unit_planes(unit, term_kind(unit.block), scaling, column, rows.rows());
}

void require_block_field(bool sound, const char* name) {
  if (!sound) refuse("the saved blocks metric is damaged: '{}' does not fit", name);
}

const std::vector<double>& block_field(const Record& record, const char* name) {
  require_block_field(record.contains(name), name);
  const std::vector<double>& values = record.at(name);
  for (double value : values) require_block_field(std::isfinite(value), name);
  return values;
}

Indices block_field_below(const Record& record, const char* name, size_t bound) {
  for (double value : block_field(record, name)) {
    require_block_field(
        value >= 0 && value < static_cast<double>(bound) && value == std::floor(value), name);
  }
  return from_field<int>(record, name);
}

}  // namespace

BlockMetric BlockMetric::fit(const Matrix<float>& train, std::span<const Column> columns,
                             std::span<const int> chosen) {
  if (train.rows() == 0 || chosen.empty()) refuse("the blocks metric needs rows and features");
  const std::vector<FeatureUnit> units = feature_units(columns, true);
  const PairSample pairs(first_indices(train.rows()));
  BlockMetric metric;
  std::vector<std::vector<float>> terms;
  std::array<std::vector<const float*>, block_count> terms_by_block;
  for (int column : chosen) {
    const auto unit = std::ranges::lower_bound(units, column, {}, &FeatureUnit::column);
    if (unit == units.end() || unit->column != column) {
      fail("column {} is not a feature of the blocks metric", column);
    }
    const TermKind kind = term_kind(unit->block);
    const UnitScaling scaling = fit_scaling(kind, column_of(train, column));
    metric.units_.push_back(*unit);
    metric.scalings_.push_back(scaling);
    terms.push_back(pairs.terms(kind, planes_of(*unit, scaling, train)));
    terms_by_block[static_cast<size_t>(unit->block)].push_back(terms.back().data());
  }
  for (size_t block = 0; block < block_count; ++block) {
    metric.weights_[block] =
        pairs.weight(term_kind(static_cast<Block>(block)), terms_by_block[block]);
  }
  return metric;
}

Record BlockMetric::save() const {
  Record record{{"weights", to_field(weights_)}};
  for (size_t at = 0; at < units_.size(); ++at) {
    const FeatureUnit& unit = units_[at];
    record["columns"].push_back(unit.column);
    record["blocks"].push_back(static_cast<double>(unit.block));
    record["offsets"].push_back(scalings_[at].offset);
    record["factors"].push_back(scalings_[at].factor);
    record["need_counts"].push_back(static_cast<double>(unit.needs.size()));
    record["needs"].insert(record["needs"].end(), unit.needs.begin(), unit.needs.end());
  }
  return record;
}

BlockMetric BlockMetric::load(const Record& record, size_t columns) {
  const Indices naming = block_field_below(record, "columns", columns);
  const Indices blocks = block_field_below(record, "blocks", block_count);
  const Indices counts = block_field_below(record, "need_counts", columns + 1);
  const Indices needs = block_field_below(record, "needs", columns);
  const std::vector<double>& offsets = block_field(record, "offsets");
  const std::vector<double>& factors = block_field(record, "factors");
  const std::vector<double>& weights = block_field(record, "weights");
  for (const char* name : {"blocks", "need_counts", "offsets", "factors"}) {
    require_block_field(!naming.empty() && record.at(name).size() == naming.size(), name);
  }
  require_block_field(std::reduce(counts.begin(), counts.end(), size_t{0}) == needs.size(),
                      "needs");
  require_block_field(weights.size() == block_count && std::ranges::min(weights) >= 0 &&
                          std::ranges::max(weights) < 1e30,
                      "weights");

  BlockMetric metric;
  std::ranges::copy(weights, metric.weights_.begin());
  auto next = needs.begin();
  for (size_t at = 0; at < naming.size(); next += counts[at++]) {
    const FeatureUnit unit{naming[at], {next, next + counts[at]}, static_cast<Block>(blocks[at])};
    require_block_field(std::ranges::count(unit.needs, unit.column) == 1 &&
                            (unit.block == Block::histogram ||
                             unit.needs.size() <= plane_count(term_kind(unit.block))),
                        "needs");
    metric.units_.push_back(unit);
    metric.scalings_.push_back({offsets[at], factors[at]});
  }
  return metric;
}

size_t BlockMetric::dimensions() const {
  size_t count = 0;
  for (const FeatureUnit& unit : units_) count += plane_count(term_kind(unit.block));
  return count;
}

Matrix<float> BlockMetric::embed(const Matrix<float>& rows) const {
  Matrix<float> points(rows.rows(), dimensions());
  const size_t stride = padded_plane(rows.rows());
  size_t dimension = 0;
  for (size_t at = 0; at < units_.size(); ++at) {
    const std::vector<float> planes = planes_of(units_[at], scalings_[at], rows);
    for (size_t first = 0; first < planes.size(); first += stride, ++dimension) {
      for (size_t row = 0; row < rows.rows(); ++row) points(row, dimension) = planes[first + row];
    }
  }
  return points;
}

Matrix<float> BlockMetric::distances(const Matrix<float>& queries,
                                     const Matrix<float>& index) const {
  if (queries.columns() != dimensions() || index.columns() != dimensions()) {
    fail("the points do not belong to this blocks metric");
  }
  // The queries are a tile's rows and the index its lanes; the planes hold one after the other.
  const size_t rows = padded_plane(queries.rows());
  Matrix<float> planes(dimensions(), rows + padded_plane(index.rows()));
  for (const auto& [points, first] : {std::pair{&queries, size_t{0}}, std::pair{&index, rows}}) {
    for (size_t point = 0; point < points->rows(); ++point) {
      for (size_t at = 0; at < planes.rows(); ++at)
        planes(at, first + point) = (*points)(point, at);
    }
  }
  std::vector<BlockTerms> blocks;
  for (float weight : weights_) {
    blocks.push_back({term_kind(static_cast<Block>(blocks.size())), weight, {}});
  }
  size_t plane = 0;
  for (const FeatureUnit& unit : units_) {
    blocks[static_cast<size_t>(unit.block)].units.push_back(planes.row(plane).data());
    plane += plane_count(term_kind(unit.block));
  }

  Matrix<float> result(queries.rows(), index.rows());
  const size_t width = tile_width();
  parallel_runs(index.rows(), width, [&](size_t begin, size_t end) {
    std::vector<float> tile(rows * width);
    add_distances(blocks, {planes.columns(), rows + begin, 0, rows}, tile.data());
    for (size_t query = 0; query < queries.rows(); ++query) {
      std::copy_n(&tile[query * width], end - begin, &result(query, begin));
    }
  });
  return result;
}

}  // namespace chromatex
