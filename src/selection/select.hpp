#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "features/feature_table.hpp"
#include "selection/column_share.hpp"
#include "selection/search_state.hpp"

namespace chromatex {

enum class SearchKind { sfs, sffs, aco, none };
enum class CriterionKind { wilks, trace, knn, precision };

inline bool is_scatter(CriterionKind criterion) {
  return criterion == CriterionKind::wilks || criterion == CriterionKind::trace;
}

struct SelectionOptions {
  SearchKind search = SearchKind::sfs;  // not `none`
  CriterionKind criterion = CriterionKind::wilks;
  int max_features = 50;
  double max_correlation = 0.95;  // 1: no limit
  bool blocks = false;            // the run's metric is `blocks`
  int top = 20;                   // the depth of the `precision` criterion
  uint64_t seed = 1;
  int ants = 20;
  int ant_rounds = 40;
  double evaporation = 0.2;
};

/// Features are given by their FeatureUnit::column in the table.
struct SelectionProblem {
  const FeatureTable& table;
  Indices rows;        // the training rows
  Indices labels;      // one for each of `rows`; any non-negative numbers
  Indices groups;      // likewise
  Indices candidates;  // the features that may be chosen, ascending
  Indices forced;      // candidates that every subset holds, whatever their correlation
};

/// How a search is saved and resumed. Only rank 0's is used.
struct SearchCheckpoints {
  /// A state that `after_round` gave for the same problem and options, on any rank count.
  std::optional<SearchState> resume_from;
  /// Is called between rounds, and within long ones, with the share of the work that is done.
  /// `state` costs nothing unless it is called. If this throws, all ranks throw the same error.
  std::function<void(double done, const std::function<SearchState()>& state)> after_round;
};

/// The bytes that a search needs on each rank, beside the rows that its ColumnShare holds.
size_t search_bytes(const SelectionOptions& options, size_t rows, size_t columns, int ranks);

/// Runs one search on all ranks of `share`, which has the problem's table and candidates. All ranks
/// pass the same problem and options, and get the same result or the same error, whatever the rank
/// and thread counts and the memory. Refuses a search that does not fit in the memory.
Selection select_features(ColumnShare& share, const SelectionProblem& problem,
                          const SelectionOptions& options,
                          const SearchCheckpoints& checkpoints = {});

}  // namespace chromatex
