#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/record.hpp"
#include "features/feature_table.hpp"
#include "parallel/communicator.hpp"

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

/// A feature is known by the table column that names its FeatureUnit.
struct SelectionProblem {
  const FeatureTable& table;
  Indices rows;        // the training rows
  Indices labels;      // one for each of `rows`; any non-negative numbers
  Indices groups;      // likewise
  Indices candidates;  // the features that may be chosen, ascending
  Indices forced;      // candidates that every subset holds, whatever their correlation
};

struct Subset {
  double score = 0;  // the criterion on the training rows; higher is better
  Indices features;
};

struct Selection {
  std::vector<Subset> path;      // the best subset found at each size, by rising size
  std::string stop_reason;       // in the user's words
  std::vector<double> progress;  // ACO: the best score after each round
  int64_t evaluations = 0;       // subsets scored
};

/// How a search outlives its process. Only rank 0's is used.
struct SearchJournal {
  /// A state that `after_round` gave for the same problem and options, on any rank count.
  std::optional<Record> resume_from;
  /// Called between rounds, and within long ones, with the share of the work done; `state` costs
  /// nothing unless called. It may throw, as it does to stop: all ranks then throw that error.
  std::function<void(double done, const std::function<Record()>& state)> after_round;
};

/// Runs one search on all ranks of `team`. All pass the same problem and options, and all get the
/// same result, whatever the rank and thread counts. Errors are agreed.
Selection select_features(const Communicator& comm, const SelectionProblem& problem,
                          const SelectionOptions& options, const SearchJournal& journal = {});

}  // namespace chromatex
