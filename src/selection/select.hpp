#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "features/feature_table.hpp"
#include "parallel/communicator.hpp"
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

struct Selection {
  std::vector<Subset> path;      // the best subset found at each size, by rising size
  std::string stop_reason;       // in the user's words
  std::vector<double> progress;  // ACO: the best score after each round
  int64_t evaluations = 0;       // subsets scored
};

/// How a search is saved and resumed. Only rank 0's is used.
struct SearchCheckpoints {
  /// A state that `after_round` gave for the same problem and options, on any rank count.
  std::optional<SearchState> resume_from;
  /// Is called between rounds, and within long ones, with the share of the work that is done.
  /// `state` costs nothing unless it is called. If this throws, all ranks throw the same error.
  std::function<void(double done, const std::function<SearchState()>& state)> after_round;
};

/// Runs one search on all ranks of `comm`. All pass the same problem and options, and all get the
/// same result or the same error, whatever the rank and thread counts.
Selection select_features(const Communicator& comm, const SelectionProblem& problem,
                          const SelectionOptions& options,
                          const SearchCheckpoints& checkpoints = {});

}  // namespace chromatex
