#include "models/class_moments.hpp"

#include "linalg/moments.hpp"

namespace chromatex {

ClassMoments::ClassMoments(const Context& context, const TrainingRows& train,
                           std::span<const int> positions, const Scaler& scaler, float limit)
    : sizes(train.classes()), means(train.classes(), train.columns.size()) {
  const size_t columns = means.columns();
  const double scale = whole_number_scale(positions.size());
  Matrix<double> squares(1, columns);
  const auto add = [&](Range range) {
    const auto block = positions.subspan(range.begin, range.size());
    Matrix<float> rows = train.read(block);
    scaler.apply(rows);
    parallel_runs(columns, column_run, [&, limit, scale](size_t begin, size_t end) {
      for (size_t row = 0; row < rows.rows(); ++row) {
        const float* values = rows.row(row).data();
        double* sums = means.row(train.labels[block[row]]).data();
        for (size_t c = begin; c < end; ++c) {
          const double value = clipped(values[c], limit);
          sums[c] += nearest_whole(value * scale);
          squares.data()[c] += nearest_whole(value * value * scale);
        }
      }
    });
  };
  sum_over_rows(context, {"class moments", positions.size(), rows_in_block(columns), 1, add},
                {{{&means}, {&squares}}});
  for (int position : positions) ++sizes[train.labels[position]];
  const auto count = static_cast<double>(positions.size());
  for (double sum : squares.values()) mean_squares.push_back(sum / scale / count);
  within_classes = mean_squares;
  for (size_t k = 0; k < sizes.size(); ++k) {
    for (size_t c = 0; c < columns; ++c) {
      means(k, c) /= scale * std::max(1.0, sizes[k]);
      within_classes[c] -= means(k, c) * means(k, c) * sizes[k] / count;
    }
  }
}

}  // namespace chromatex
