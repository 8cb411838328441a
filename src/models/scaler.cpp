#include "models/scaler.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "parallel/threads.hpp"

namespace chromatex {
namespace {

float signed_root(float value) { return std::copysign(std::sqrt(std::abs(value)), value); }

float inverse_or_zero(double spread) {
  return spread > 1 / double{std::numeric_limits<float>::max()} ? static_cast<float>(1 / spread)
                                                                : 0;
}

}  // namespace

Scaler Scaler::fit_range(const Matrix<float>& train) {
  Scaler scaler{false, {train.row(0).begin(), train.row(0).end()}, {}};
  std::vector<float> highest = scaler.offset;
  for (size_t row = 1; row < train.rows(); ++row) {
    for (size_t c = 0; c < train.columns(); ++c) {
      scaler.offset[c] = std::min(scaler.offset[c], train(row, c));
      highest[c] = std::max(highest[c], train(row, c));
    }
  }
  for (size_t c = 0; c < train.columns(); ++c) {
    scaler.scale.push_back(inverse_or_zero(double{highest[c]} - scaler.offset[c]));
  }
  return scaler;
}

Scaler Scaler::fit_root(const Matrix<float>& train) {
  Scaler scaler{true, std::vector<float>(train.columns()), std::vector<float>(train.columns())};
  parallel_runs(train.columns(), column_run, [&](size_t begin, size_t end) {
    // Measured from the first row, a constant column sums to exactly 0.
    double first[column_run];
    double sums[column_run] = {};
    double squares[column_run] = {};
    for (size_t c = begin; c < end; ++c) first[c - begin] = signed_root(train(0, c));
    for (size_t row = 0; row < train.rows(); ++row) {
      const float* values = &train(row, begin);
      for (size_t c = 0; c < end - begin; ++c) {
        const double value = signed_root(values[c]) - first[c];
        sums[c] += value;
        squares[c] += value * value;
      }
    }
    for (size_t c = 0; c < end - begin; ++c) {
      const double shift = sums[c] / train.rows();
      const double spread = std::sqrt(std::max(0.0, squares[c] / train.rows() - shift * shift));
      const double mean = first[c] + shift;
      scaler.offset[begin + c] = static_cast<float>(mean);
      // Below this, a spread is the rounding of float32.
      scaler.scale[begin + c] = spread > 1e-7 * std::abs(mean) ? inverse_or_zero(spread) : 0;
    }
  });
  return scaler;
}

void Scaler::apply(Matrix<float>& rows) const {
  // Far beyond any training value, and small enough that squared distances stay finite.
  constexpr float far = 1e8F;
  parallel_runs(rows.rows(), 1 + 65536 / (rows.columns() + 1), [&](size_t begin, size_t end) {
    for (size_t row = begin; row < end; ++row) {
      const std::span<float> values = rows.row(row);
      if (root) std::transform(values.begin(), values.end(), values.begin(), signed_root);
      for (size_t c = 0; c < values.size(); ++c) values[c] = (values[c] - offset[c]) * scale[c];
      for (float& value : values) value = std::max(-far, std::min(far, value));
    }
  });
}

}  // namespace chromatex
