#pragma once

#include "dataset/csv_table.hpp"
#include "dataset/table.hpp"

namespace chromatex {

/// The columns of `table` that are features, judged by their names and by the first rows, which
/// this consumes. Notes in `list` name the others. An identifier among the features would give a
/// rate that is too good wherever the rows are in the order of their classes.
std::vector<size_t> choose_feature_columns(CsvTable& table, const FeatureChoice& choice,
                                           SampleList& list);

}  // namespace chromatex
