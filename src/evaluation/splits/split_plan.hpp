#pragma once

#include <span>
#include <string>

#include "evaluation/splits/groups.hpp"

namespace chromatex {

/// One division of the rows into training rows and test rows.
struct Split {
  Indices train;
  Indices test;
  /// For each of `train`, its validation fold, or -1 where its class has only one group there.
  Indices folds;
  int fold_count = 0;
  int repeat = 0;
  std::string name = {};  // of the outer fold that it tests, or empty

  /// The training rows inside a validation fold, or those outside it.
  Indices fold_rows(int fold, bool inside) const;
};

struct SplitOptions {
  Task task = Task::classify;
  Protocol protocol = Protocol::honest;
  int folds = 0;  // outer folds: a number, fold_for_each_group or own_folds
  bool ignore_groups = false;
  uint64_t seed = 0;
  int top = 0;      // retrieval: the depth at which precision is reported
  int expand = 0;   // retrieval: the neighbours that are averaged into a query
  int repeats = 1;  // how often the split or the folds are drawn
};

/// What the rate takes to be independent of the training rows.
enum class Independent { images, groups };

/// The training, test and validation rows of a study.
struct SplitPlan {
  SplitKind kind = SplitKind::all;
  std::vector<std::string> classes;      // sorted
  Indices rows;                          // those in use
  Indices labels;                        // for every row; 0 without labels, and -1 if not in use
  Indices groups;                        // for every row; -1 if not in use
  std::vector<std::string> group_names;  // by group number
  Independent independent = Independent::images;
  bool by_regions = false;  // Some classes are grouped by annotated region, within their images.
  /// The last gives the saved model. Under outer folds it trains on all rows and tests none. Of
  /// repeated halves it is repeat 0, which is the kept split.
  std::vector<Split> splits;
  int folds = 0;  // the outer folds in each repeat
  int repeats = 1;
  int compared_at = 0;   // the retrieval depth at which models are compared
  bool redrawn = false;  // the kept split no longer fitted the groups
  Overlap overlap;
  std::vector<std::string> unseen_classes;  // in the test rows only
  std::vector<std::string> warnings;
};

/// Refuses data that cannot be split as the options ask. At least one row must be in use. `kept`
/// is empty, or gives each row's side in an earlier made split: 0 train, 1 test, -1 none.
SplitPlan plan_splits(std::span<const RowFacts> facts, const SplitOptions& options,
                      std::span<const int> kept = {});

/// The test rows for a saved model that knows `known` classes. Rows on the training side are those
/// that it was trained on; they and their copies are left out. The plan has the classes of both.
SplitPlan plan_cohort(std::span<const RowFacts> facts, std::span<const std::string> known);

}  // namespace chromatex
