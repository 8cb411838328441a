#include "models/kernel/landmarks.hpp"

#include <algorithm>
#include <cmath>
#include <format>

#include "core/error.hpp"

namespace chromatex {
namespace {

/// In deviations. It keeps a single feature from carrying a row away.
constexpr float clip_at = 6;

float clipped(float value, float limit) { return std::max(-limit, std::min(limit, value)); }

struct ColumnSpread {
  double mean_square = 0;
  double within_classes = 0;  // the variance
};

/// Of the clipped, standardised values of the rows at `positions`.
std::vector<ColumnSpread> column_spreads(const TrainingRows& train, const Indices& positions,
                                         const Scaler& scaler) {
  const size_t columns = train.columns.size();
  Matrix<double> class_sums(train.classes(), columns);
  std::vector<double> squares(columns);
  for_each_block(train, positions, [&](Matrix<float> rows, std::span<const int> block) {
    scaler.apply(rows);
    parallel_runs(columns, column_run, [&](size_t begin, size_t end) {
      for (size_t row = 0; row < rows.rows(); ++row) {
        const float* values = rows.row(row).data();
        double* sums = class_sums.row(train.labels[block[row]]).data();
        for (size_t c = begin; c < end; ++c) {
          const double value = clipped(values[c], clip_at);
          sums[c] += value;
          squares[c] += value * value;
        }
      }
    });
  });
  std::vector<double> class_sizes(class_sums.rows());
  for (int position : positions) ++class_sizes[train.labels[position]];
  std::vector<double> between(columns);
  for (size_t k = 0; k < class_sizes.size(); ++k) {
    const double size = std::max(1.0, class_sizes[k]);
    for (size_t c = 0; c < columns; ++c) between[c] += class_sums(k, c) * class_sums(k, c) / size;
  }
  std::vector<ColumnSpread> spreads;
  for (size_t c = 0; c < columns; ++c) {
    spreads.push_back(
        {squares[c] / positions.size(), (squares[c] - between[c]) / positions.size()});
  }
  return spreads;
}

}  // namespace

std::vector<size_t> family_sizes(std::span<const Column> columns) {
  std::vector<size_t> sizes;
  for (size_t c = 0; c < columns.size(); ++c) {
    if (c == 0 || columns[c].family != columns[c - 1].family) sizes.push_back(0);
    ++sizes.back();
  }
  return sizes;
}

Landmarks::Landmarks(const TrainingRows& train, const Indices& positions,
                     const std::vector<size_t>& sizes) {
  // Altered copies would hide which columns are steady within a class.
  const Indices originals = train.originals_among(positions);
  scaler_ = Scaler::fit_standard(train, originals);
  const std::vector<ColumnSpread> spreads = column_spreads(train, originals, scaler_);
  for (size_t size : sizes) {
    const size_t first = gains_.size();
    std::vector<double> weights;
    double squared_length = 0;
    for (const auto& [mean_square, within_classes] : std::span(spreads).subspan(first, size)) {
      const double weight = mean_square > 0 ? 1 / (within_classes + variance_floor) : 0;
      weights.push_back(weight);
      squared_length += mean_square * weight * weight;
    }
    // A step is a twelfth of a typical value, as long as the bytes then span between 2.5 and 6
    // deviations of the heaviest column.
    const double heaviest = std::max(1.0, std::ranges::max(weights));
    const double step =
        std::clamp(std::sqrt(squared_length / size) / 12, 2.5 * heaviest / 127, 6 * heaviest / 127);
    for (double weight : weights) gains_.push_back(static_cast<float>(weight / step));
    // As a float, so that a saved model has the same value.
    const auto unit = static_cast<float>(squared_length > 0 ? step * step / squared_length : 0);
    families_.push_back({first, unit, {positions.size(), size}});
  }
  size_t done = 0;
  for_each_block(train, positions, [&](Matrix<float> rows, std::span<const int> block) {
    for (auto&& [family, bytes] : std::views::zip(families_, to_bytes(std::move(rows)))) {
      family.points.assign(done, bytes);
    }
    done += block.size();
  });
}

Landmarks::Landmarks(const Parameters& parameters, size_t columns)
    : scaler_(Scaler::load(parameters, columns, false)),
      gains_(parameters.floats("gains", columns, 1e6)) {
  size_t first = 0;
  for (float unit : parameters.floats("family_units", parameters.bytes.size(), 1e6)) {
    const auto found = parameters.bytes.find(std::format("landmarks{}", families_.size()));
    if (found == parameters.bytes.end() || unit < 0) break;
    const Matrix<uint8_t>& bytes = found->second;
    if (bytes.values().empty() || (first > 0 && bytes.rows() != size())) break;
    families_.push_back({first, unit, {bytes.rows(), bytes.columns()}});
    families_.back().points.assign(0, bytes);
    first += bytes.columns();
  }
  if (first != columns) refuse("the model's landmarks are missing or wrong");
}

Parameters Landmarks::save() const {
  Parameters parameters = scaler_.save();
  parameters.numbers["gains"] = to_field(gains_);
  for (const auto& [number, family] : std::views::enumerate(families_)) {
    parameters.numbers["family_units"].push_back(family.unit);
    parameters.bytes[std::format("landmarks{}", number)] = family.points.rows(0, size());
  }
  return parameters;
}

std::vector<Matrix<uint8_t>> Landmarks::to_bytes(Matrix<float> rows) const {
  scaler_.apply(rows);
  std::vector<Matrix<uint8_t>> all;
  for (const Family& family : families_) {
    const size_t size = family.points.dimensions();
    Matrix<uint8_t>& bytes = all.emplace_back(rows.rows(), size);
    parallel_runs(rows.rows(), 1 + 65536 / size, [&, size](size_t begin, size_t end) {
      const float* gains = &gains_[family.first];
      for (size_t row = begin; row < end; ++row) {
        const float* values = &rows(row, family.first);
        uint8_t* __restrict target = bytes.row(row).data();
        for (size_t c = 0; c < size; ++c) {
          const float level = clipped(clipped(values[c], clip_at) * gains[c], 127);
          target[c] = static_cast<uint8_t>(static_cast<int>(level + 128.5F));
        }
      }
    });
  }
  return all;
}

Landmarks::Distances Landmarks::distances_from(Matrix<float> rows) const {
  Distances distances;
  for (const auto& [family, bytes] : std::views::zip(families_, to_bytes(std::move(rows)))) {
    distances.push_back(family.points.squared_distances(bytes));
  }
  return distances;
}

Landmarks::Distances Landmarks::distances_from_landmarks(size_t begin, size_t end) const {
  Distances distances;
  for (const Family& family : families_) {
    distances.push_back(family.points.squared_distances(family.points.rows(begin, end)));
  }
  return distances;
}

Matrix<double> Landmarks::weighted_sum(const Distances& distances,
                                       std::span<const double> weights) const {
  Matrix<double> sum(distances[0].rows(), size());
  parallel_runs(sum.values().size(), 65536, [&](size_t begin, size_t end) {
    for (size_t f = 0; f < families_.size(); ++f) {
      const double factor = families_[f].unit * (weights.empty() ? 4 : weights[f]);
      const double* terms = distances[f].data();
      for (size_t k = begin; k < end; ++k) sum.data()[k] += factor * terms[k];
    }
  });
  return sum;
}

}  // namespace chromatex
