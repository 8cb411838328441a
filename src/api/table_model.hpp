#pragma once

#include "evaluation/study_options.hpp"
#include "store/model.hpp"

// Selection and classification on a table in memory, all of whose rows train. These run on one
// rank.
namespace chromatex {

struct LabelledTable {
  MemoryTable features;
  Indices labels;  // from 0, without gaps
  /// Empty, or a number for each row. Equal rows are in one group in either case.
  Indices groups;
};

/// Runs the options' one search.
Selection select_from_table(const Context& context, const LabelledTable& table,
                            const StudyOptions& given);

struct TableModel {
  Model model;      // Its classes are the labels' numbers.
  Indices columns;  // of the table, which the model reads
  SearchKind search = SearchKind::none;
};

/// The model that `classify --table --folds N` would save.
TableModel fit_table(const Context& context, const LabelledTable& table, const StudyOptions& given);

/// `rows` has the model's columns. Each match has `depth` neighbours.
std::vector<Match> match_rows(const Context& context, const Model& model, Matrix<float> rows,
                              size_t depth);

}  // namespace chromatex
