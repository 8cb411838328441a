#pragma once

#include "features/feature_table.hpp"
#include "models/estimator.hpp"

namespace chromatex {

/// Rows of a table in memory, each a group of its own. Without `labels` they are of one class.
inline TrainingRows training_rows(const Matrix<float>& values, const Indices& labels = {}) {
  const Indices columns = first_indices(values.columns());
  return {.columns = std::vector<Column>(columns.size()),
          .features = columns,
          .labels = labels.empty() ? Indices(values.rows()) : labels,
          .groups = first_indices(values.rows()),
          .read = [table = MemoryTable(values, {}), columns](std::span<const int> rows) {
            return table.read(rows, columns);
          }};
}

inline std::unique_ptr<FittedModel> fit_on(std::string_view estimator, const TrainingRows& train,
                                           const FitOptions& options,
                                           const Communicator& comm = Communicator::solo()) {
  Progress silent;
  return find_estimator(estimator).fit({comm, silent}, train, options);
}

inline std::unique_ptr<FittedModel> fit_on(std::string_view estimator, const Matrix<float>& values,
                                           const Indices& labels = {},
                                           const FitOptions& options = {.settings = {{0.3}}}) {
  return fit_on(estimator, training_rows(values, labels), options);
}

}  // namespace chromatex
