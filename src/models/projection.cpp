#include "models/projection.hpp"

#include <algorithm>
#include <cmath>

#include "linalg/principal_axes.hpp"
#include "linalg/product.hpp"
#include "linalg/rows.hpp"

namespace chromatex {
namespace {

size_t width_of(const std::vector<Projection::Part>& parts) {
  size_t width = 0;
  for (const Projection::Part& part : parts) width += part.count;
  return width;
}

}  // namespace

Projection::Projection(const Parameters& parameters, size_t columns)
    : scaler_(Scaler::load(parameters, columns, true)) {
  const size_t count = parameters.size_of("part_sizes");
  const std::vector<float> lengths = parameters.floats("part_lengths", count, 1);
  std::vector<Part>& parts = settings_.emplace_back();
  for (float size : parameters.floats("part_sizes", count, 1e6)) {
    parts.push_back({width_of(parts), static_cast<size_t>(std::abs(size)), lengths[parts.size()]});
  }
  const std::vector<float> axes = parameters.floats("axes", width_of(parts) * columns, 1e6);
  axes_ = as_matrix<float>(axes, width_of(parts));
}

Parameters Projection::save() const {
  Parameters parameters = scaler_.save();
  Record& numbers = parameters.numbers;
  for (const auto& [first, count, length] : settings_[0]) {
    numbers["axes"].append_range(row_range(axes_, first, first + count).values());
    numbers["part_sizes"].push_back(static_cast<double>(count));
    numbers["part_lengths"].push_back(length);
  }
  return parameters;
}

Projection::Part Projection::add_axes(const Matrix<double>& axes, double length) {
  const Part part{axes_.rows(), axes.rows(), length};
  Matrix<float> all(part.first + part.count, scaler_.scale.size());
  std::ranges::copy(axes.values(), std::ranges::copy(axes_.values(), all.data()).out);
  axes_ = std::move(all);
  return part;
}

Projection::Part Projection::add_principal_axes(const Context& context, const TrainingRows& train,
                                                std::span<const int> positions, double length) {
  const auto read = [&](Range range) {
    Matrix<float> rows = train.read(positions.subspan(range.begin, range.size()));
    scaler_.apply(rows);
    return rows;
  };
  const Matrix<double> axes =
      principal_axes(context, {positions.size(), train.columns.size(), read}, 64);
  // At a fixed length, a single coordinate would keep only its sign.
  return add_axes(axes, axes.rows() > 1 ? length : 0);
}

std::vector<Embedding> Projection::embed(Matrix<float> rows, size_t /*neighbours*/) const {
  scaler_.apply(rows);
  std::vector<Embedding> embeddings;
  for (const auto& parts : settings_) {
    embeddings.push_back(
        {.positions = {rows.rows(), width_of(parts)}, .novelty = std::vector<float>(rows.rows())});
  }
  parallel_runs(rows.rows(), 384, [&](size_t begin, size_t end) {
    throw_if_stopped();
    const Matrix<double> coordinates =
        product(Operand(rows).part(begin, 0, end - begin, rows.columns()), axes_, {.single = true});
    for (size_t row = begin; row < end; ++row) {
      const double novelty = length_of(rows.row(row)) / std::sqrt(rows.columns());
      for (size_t s = 0; s < settings_.size(); ++s) {
        embeddings[s].novelty[row] = static_cast<float>(novelty);
        float* target = embeddings[s].positions.row(row).data();
        for (const auto& [first, count, length] : settings_[s]) {
          copy_at_length(coordinates.row(row - begin).subspan(first, count), length, target);
          target += count;
        }
      }
    }
  });
  return embeddings;
}

FitCost ProjectionEstimator::cost(double rows, double columns, const FitOptions& options) const {
  const double side = std::min(rows, columns);
  const double solves = side * static_cast<double>(options.settings.size()) / 3;
  const double multiply_adds = side * side * (std::max(rows, columns) / 2 + solves);
  // A fit holds the Gram matrix and its factor, and either a wide table or a saved Gram matrix.
  const bool wide = rows < columns;
  const double block = 4 * columns * std::min(rows, double(rows_in_block(size_t(columns))));
  return {multiply_adds / multiply_adds_per_second + 1e-8 * rows * columns,
          16 * side * side + (wide ? 4 * rows * columns : 8 * side * side) + 2 * block, !wide};
}

}  // namespace chromatex
