#include "models/metric.hpp"

#include <algorithm>
#include <cmath>

#include "core/error.hpp"
#include "linalg/product.hpp"
#include "models/axes.hpp"
#include "parallel/stop.hpp"
#include "parallel/threads.hpp"

namespace chromatex {
namespace {

constexpr size_t principal_count = 64;

template <class T>
double length_of(std::span<T> values) {
  // Four sums, so that the additions overlap.
  double sums[4] = {};
  for (size_t k = 0; k < values.size(); ++k) sums[k % 4] += double{values[k]} * values[k];
  return std::sqrt((sums[0] + sums[1]) + (sums[2] + sums[3]));
}

/// Copies `values` at the given length, or as they are if that is 0.
void copy_at_length(std::span<const double> values, double length, float* target) {
  const double present = length > 0 ? length_of(values) : 0;
  const double scale = present > 0 ? length / present : 1;
  for (double value : values) *target++ = static_cast<float>(value * scale);
}

Matrix<float> rows_of(const Matrix<float>& matrix, size_t begin, size_t end) {
  Matrix<float> part(end - begin, matrix.columns());
  std::copy_n(matrix.row(begin).data(), part.values().size(), part.data());
  return part;
}

}  // namespace

Metric Metric::fit(TrainingRows train, const MetricOptions& options) {
  Metric metric;
  if (options.kind == MetricKind::blocks) {
    metric.blocks_ = BlockMetric::fit(train.values, train.columns, train.chosen);
  } else if (options.kind == MetricKind::range) {
    metric.scaler_ = Scaler::fit_range(train.values);
  } else {
    metric.scaler_ = Scaler::fit_root(train.values);
    metric.scaler_.apply(train.values);
    metric.learn_axes(train, options);
  }
  return metric;
}

void Metric::learn_axes(TrainingRows& train, const MetricOptions& options) {
  std::vector<float> all;
  const size_t columns = train.values.columns();
  const auto add = [&](const Matrix<double>& axes, double length) {
    const Part part{all.size() / columns, axes.rows(), length};
    all.insert(all.end(), axes.values().begin(), axes.values().end());
    return part;
  };
  const auto add_principal = [&](double length) {
    const Matrix<double> axes = principal_axes(train.values, principal_count);
    // At a fixed length, a single coordinate would keep only its sign.
    return add(axes, axes.rows() > 1 ? length : 0);
  };
  if (options.kind == MetricKind::pca) {
    variants_ = {{add_principal(1)}};
  } else {
    // For retrieval, discriminants find the class, and principal axes order the images within it.
    std::optional<Part> looks;
    if (options.retrieval) looks = add_principal(0.5);
    for (const auto& axes : discriminant_axes(train.values, train.labels, options.shrinkages)) {
      variants_.push_back({add(axes, looks ? 1 : 0)});
      if (looks) variants_.back().push_back(*looks);
    }
  }
  axes_ = Matrix<float>(all.size() / columns, columns);
  std::copy(all.begin(), all.end(), axes_.data());
}

Record Metric::save() const {
  if (blocks_) {
    Record record = blocks_->save();
    record["is_blocks"] = {1};
    return record;
  }
  Record record{{"offset", to_field(scaler_.offset)}, {"scale", to_field(scaler_.scale)}};
  if (!projects()) return record;
  std::vector<double>& axes = record["axes"];
  for (const Part& part : variants_[0]) {
    const float* first = axes_.row(part.first).data();
    axes.insert(axes.end(), first, first + part.count * axes_.columns());
    record["part_sizes"].push_back(static_cast<double>(part.count));
    record["part_lengths"].push_back(part.length);
  }
  return record;
}

Metric Metric::load(const Record& record, size_t columns) {
  Metric metric;
  if (record.contains("is_blocks")) {
    metric.blocks_ = BlockMetric::load(record, columns);
    return metric;
  }
  const auto field = [&](const std::string& name, size_t size, double largest) {
    const auto found = record.find(name);
    if (found == record.end() || found->second.size() != size ||
        !std::all_of(found->second.begin(), found->second.end(),
                     [&](double value) { return std::abs(value) <= largest; })) {
      refuse("the metric's '{}' is missing or wrong", name);
    }
    return std::vector<float>(found->second.begin(), found->second.end());
  };
  constexpr double any = std::numeric_limits<float>::max();
  const bool projects = record.contains("part_sizes");
  metric.scaler_ = {projects, field("offset", columns, any), field("scale", columns, any)};
  if (!projects) return metric;
  const size_t part_count = record.at("part_sizes").size();
  const std::vector<float> lengths = field("part_lengths", part_count, 1);
  std::vector<Part>& parts = metric.variants_.emplace_back();
  for (float size : field("part_sizes", part_count, 1e6)) {
    parts.push_back({width_of(parts), static_cast<size_t>(std::abs(size)), lengths[parts.size()]});
  }
  const std::vector<float> axes = field("axes", width_of(parts) * columns, 1e6);
  metric.axes_ = Matrix<float>(width_of(parts), columns);
  std::copy(axes.begin(), axes.end(), metric.axes_.data());
  return metric;
}

size_t Metric::width_of(const std::vector<Part>& parts) {
  size_t width = 0;
  for (const Part& part : parts) width += part.count;
  return width;
}

size_t Metric::dimensions() const {
  if (blocks_) return blocks_->dimensions();
  return projects() ? width_of(variants_[0]) : scaler_.scale.size();
}

void Metric::place(const Matrix<double>& coordinates, const std::vector<Part>& parts, size_t top,
                   Matrix<float>& points) {
  for (size_t row = 0; row < coordinates.rows(); ++row) {
    float* target = points.row(top + row).data();
    for (const Part& part : parts) {
      copy_at_length(coordinates.row(row).subspan(part.first, part.count), part.length, target);
      target += part.count;
    }
  }
}

Embedding Metric::embed(Matrix<float> rows) const {
  Embedding embedding{{}, std::vector<float>(rows.rows())};
  if (blocks_) {
    embedding.points.push_back(blocks_->embed(rows));
    return embedding;
  }
  scaler_.apply(rows);
  if (!projects()) {
    embedding.points.push_back(std::move(rows));
    return embedding;
  }
  for (const auto& parts : variants_) embedding.points.emplace_back(rows.rows(), width_of(parts));
  parallel_runs(rows.rows(), 768, [&](size_t begin, size_t end) {
    throw_if_stopped();
    const Matrix<double> coordinates =
        product(Operand(rows).part(begin, 0, end - begin, rows.columns()), axes_, {.single = true});
    for (size_t v = 0; v < variants_.size(); ++v) {
      place(coordinates, variants_[v], begin, embedding.points[v]);
    }
    for (size_t row = begin; row < end; ++row) {
      embedding.novelty[row] = length_of(rows.row(row)) / std::sqrt(rows.columns());
    }
  });
  return embedding;
}

Matrix<Neighbour> Metric::nearest(const Matrix<float>& queries, const Matrix<float>& index,
                                  size_t count) const {
  if (!blocks_) {
    Matrix<Neighbour> found = nearest_squared(queries, index, count);
    for (Neighbour& neighbour : found.values()) neighbour.distance = std::sqrt(neighbour.distance);
    return found;
  }
  Matrix<Neighbour> found(queries.rows(), std::min(count, index.rows()));
  parallel_runs(queries.rows(), 64, [&](size_t begin, size_t end) {
    throw_if_stopped();
    const Matrix<float> distances = remoteness(queries, begin, end, index);
    std::vector<Neighbour> all(index.rows());
    for (size_t q = begin; q < end; ++q) {
      for (size_t row = 0; row < all.size(); ++row) {
        all[row] = {distances(q - begin, row), static_cast<int>(row)};
      }
      std::partial_sort_copy(all.begin(), all.end(), found.row(q).begin(), found.row(q).end());
    }
  });
  return found;
}

Matrix<float> Metric::remoteness(const Matrix<float>& queries, size_t begin, size_t end,
                                 const Matrix<float>& index) const {
  if (blocks_) return blocks_->distances(rows_of(queries, begin, end), index);
  return squared_distances(rows_of(queries, begin, end), index);
}

Matrix<float> Metric::expand(const Matrix<float>& points, const Matrix<float>& index,
                             size_t count) const {
  const Matrix<Neighbour> found = nearest(points, index, count);
  Matrix<float> expanded(points.rows(), points.columns());
  for (size_t point = 0; point < points.rows(); ++point) {
    // In row order, so that points with the same neighbours come out equal.
    Indices rows;
    for (const Neighbour& neighbour : found.row(point)) rows.push_back(neighbour.row);
    std::sort(rows.begin(), rows.end());
    std::vector<double> mean(points.columns());
    for (int row : rows) {
      for (size_t c = 0; c < mean.size(); ++c) mean[c] += double{index(row, c)} / rows.size();
    }
    copy_at_length(mean, projects() && mean.size() > 1 ? 1 : 0, expanded.row(point).data());
  }
  return expanded;
}

}  // namespace chromatex
