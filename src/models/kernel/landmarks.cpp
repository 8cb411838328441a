#include "models/kernel/landmarks.hpp"

#include <algorithm>
#include <cmath>
#include <format>

#include "core/error.hpp"
#include "models/class_moments.hpp"

namespace chromatex {
namespace {

/// In deviations. It keeps a single feature from carrying a row away.
constexpr float clip_at = 6;

}  // namespace

std::vector<size_t> family_sizes(std::span<const Column> columns) {
  std::vector<size_t> sizes;
  for (size_t c = 0; c < columns.size(); ++c) {
    if (c == 0 || columns[c].family != columns[c - 1].family) sizes.push_back(0);
    ++sizes.back();
  }
  return sizes;
}

Landmarks::Landmarks(const Context& context, const TrainingRows& train, const Indices& positions,
                     const std::vector<size_t>& sizes) {
  // Altered copies would hide which columns are steady within a class.
  const Indices originals = train.originals_among(positions);
  scaler_ = Scaler::fit_standard(context.comm, train, originals);
  const ClassMoments moments(context, train, originals, scaler_, clip_at);
  for (size_t size : sizes) {
    const size_t first = gains_.size();
    std::vector<double> weights;
    double squared_length = 0;
    for (size_t c = first; c < first + size; ++c) {
      const double mean_square = moments.mean_squares[c];
      const double weight = mean_square > 0 ? 1 / (moments.within_classes[c] + variance_floor) : 0;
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
  const auto convert = [&](Range block) {
    const auto rows = std::span(positions).subspan(block.begin, block.size());
    std::vector<std::vector<Matrix<uint8_t>>> one;
    one.push_back(to_bytes(train.read(rows)));
    return one;
  };
  size_t done = 0;
  for (const auto& block : map_blocks(context.comm, positions.size(), 256, convert)) {
    for (size_t f = 0; f < families_.size(); ++f) families_[f].points.assign(done, block[f]);
    done += block[0].rows();
  }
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
