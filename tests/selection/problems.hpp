#pragma once

#include "selection/select.hpp"

namespace chromatex {

/// A table to select from, with each row in a group of its own unless `groups` is changed.
struct TestProblem {
  TestProblem(Matrix<float> table_values, Indices row_labels);

  /// Selects on all rows and units.
  Selection select(const SelectionOptions& options, const Communicator& comm = Communicator::solo(),
                   const SearchCheckpoints& checkpoints = {}) const;
  /// The criterion by its definition, in double precision.
  double plain_score(const Indices& subset, const SelectionOptions& options) const;
  double correlation(int first, int second) const;

  Matrix<float> values;
  Indices labels;
  Indices groups;
  std::vector<Column> columns;
  Indices forced;
  size_t memory = size_t{1} << 30;
};

/// Correlated columns that tell three classes apart to different degrees.
TestProblem random_problem(size_t rows, size_t columns, uint64_t seed);
/// Columns of every kind of block, with rows in groups of two.
TestProblem block_problem(size_t rows, uint64_t seed);

SelectionOptions options_for(SearchKind search, CriterionKind criterion, int max_features,
                             double max_correlation = 1);

constexpr SearchKind all_searches[] = {SearchKind::sfs, SearchKind::sffs, SearchKind::aco};
constexpr CriterionKind all_criteria[] = {CriterionKind::wilks, CriterionKind::trace,
                                          CriterionKind::knn, CriterionKind::precision};

}  // namespace chromatex
