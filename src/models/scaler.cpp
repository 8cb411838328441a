#include "models/scaler.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace chromatex {
namespace {

/// The root is always computed, so that the compiler can vectorise the callers' loops.
float shaped(float value, uint8_t takes_root) {
  const float root = std::copysign(std::sqrt(std::abs(value)), value);
  return takes_root != 0 ? root : value;
}

float inverse_or_zero(double spread) {
  return spread > 1 / double{std::numeric_limits<float>::max()} ? static_cast<float>(1 / spread)
                                                                : 0;
}

void for_each_block(const TrainingRows& train, std::span<const int> positions,
                    const std::function<void(const Matrix<float>&)>& visit) {
  const size_t size = rows_in_block(train.columns.size());
  for (size_t first = 0; first < positions.size(); first += size) {
    throw_if_stopped();
    visit(train.read(positions.subspan(first, std::min(size, positions.size() - first))));
  }
}

/// The sums of each column's differences from `origin`, and in a second row of their squares.
Matrix<double> power_sums(const TrainingRows& train, std::span<const int> positions,
                          std::span<const uint8_t> takes_root, std::span<const double> origin) {
  Matrix<double> sums(2, origin.size());
  for_each_block(train, positions, [&](const Matrix<float>& rows) {
    parallel_runs(origin.size(), column_run, [&](size_t begin, size_t end) {
      double* __restrict plain = sums.row(0).data();
      double* __restrict squares = sums.row(1).data();
      for (size_t row = 0; row < rows.rows(); ++row) {
        for (size_t c = begin; c < end; ++c) {
          const double value = shaped(rows(row, c), takes_root[c]) - origin[c];
          plain[c] += value;
          squares[c] += value * value;
        }
      }
    });
  });
  return sums;
}

}  // namespace

Scaler Scaler::fit_range(const TrainingRows& train) {
  const size_t columns = train.columns.size();
  constexpr float infinity = std::numeric_limits<float>::infinity();
  Scaler scaler{std::vector<uint8_t>(columns), std::vector(columns, infinity), {}};
  std::vector highest(columns, -infinity);
  for_each_block(train, first_indices(train.size()), [&](const Matrix<float>& rows) {
    for (size_t row = 0; row < rows.rows(); ++row) {
      for (size_t c = 0; c < columns; ++c) {
        scaler.offset[c] = std::min(scaler.offset[c], rows(row, c));
        highest[c] = std::max(highest[c], rows(row, c));
      }
    }
  });
  for (size_t c = 0; c < columns; ++c) {
    scaler.scale.push_back(inverse_or_zero(double{highest[c]} - scaler.offset[c]));
  }
  return scaler;
}

Scaler Scaler::fit_standard(const Communicator& comm, const TrainingRows& train,
                            std::span<const int> positions) {
  const size_t columns = train.columns.size();
  Scaler scaler;
  // Values are measured from the first row, so that a constant column sums to exactly 0.
  const Matrix<float> first_row = agreed(comm, [&] { return train.read(positions.first(1)); });
  std::vector<double> first;
  for (size_t c = 0; c < columns; ++c) {
    scaler.takes_root.push_back(train.columns[c].signed_root);
    first.push_back(shaped(first_row(0, c), scaler.takes_root[c]));
  }
  // The parts depend on the rows alone, and are added in order, so every rank count rounds alike.
  const size_t parts = std::clamp<size_t>(positions.size() / 256, 1, 128);
  const auto sum_part = [&](Range part) {
    const size_t begin = positions.size() * part.begin / parts;
    const auto rows = positions.subspan(begin, positions.size() * part.end / parts - begin);
    return std::vector{power_sums(train, rows, scaler.takes_root, first)};
  };
  std::vector<double> sums(columns);
  std::vector<double> squares(columns);
  for (const Matrix<double>& part : map_blocks(comm, parts, 1, sum_part)) {
    for (size_t c = 0; c < columns; ++c) {
      sums[c] += part(0, c);
      squares[c] += part(1, c);
    }
  }
  for (size_t c = 0; c < columns; ++c) {
    const double shift = sums[c] / positions.size();
    const double spread = std::sqrt(std::max(0.0, squares[c] / positions.size() - shift * shift));
    const double mean = first[c] + shift;
    scaler.offset.push_back(static_cast<float>(mean));
    // A smaller spread is only the rounding of float32.
    scaler.scale.push_back(spread > 1e-7 * std::abs(mean) ? inverse_or_zero(spread) : 0);
  }
  return scaler;
}

Scaler Scaler::load(const Parameters& parameters, size_t columns, bool roots) {
  Scaler scaler{std::vector<uint8_t>(columns, roots), parameters.floats("offset", columns),
                parameters.floats("scale", columns)};
  if (parameters.size_of("takes_root") > 0) {
    std::ranges::transform(parameters.floats("takes_root", columns, 1), scaler.takes_root.begin(),
                           [](float flag) { return flag != 0; });
  }
  return scaler;
}

Parameters Scaler::save() const {
  return {{{"takes_root", to_field(takes_root)},
           {"offset", to_field(offset)},
           {"scale", to_field(scale)}}};
}

void Scaler::apply(Matrix<float>& rows) const {
  parallel_runs(rows.rows(), 1 + 65536 / (rows.columns() + 1), [&](size_t begin, size_t end) {
    for (size_t row = begin; row < end; ++row) {
      const std::span<float> values = rows.row(row);
      for (size_t c = 0; c < values.size(); ++c) {
        const float scaled = (shaped(values[c], takes_root[c]) - offset[c]) * scale[c];
        values[c] = clipped(scaled, far);
      }
    }
  });
}

}  // namespace chromatex
