#pragma once

#include <span>

#include "api/options.hpp"
#include "extraction/row_plan.hpp"
#include "store/feature_store.hpp"

namespace chromatex {

/// One division of the rows into those that a model may learn from, and those that score it.
struct Split {
  Indices train;
  Indices test;
  /// For each of `train`, its validation fold, or -1 where its class has only one group there.
  Indices folds;
  int fold_count = 0;

  /// The training rows inside a fold, or those outside it.
  Indices fold_rows(int fold, bool inside) const;
};

/// Which rows play which part. It rests on labels, groups and the seed, and never on features.
struct SplitPlan {
  std::vector<std::string> classes;  // sorted
  Indices rows;                      // those in use
  Indices labels;                    // for every row of the inventory; 0 without labels
  Indices groups;                    // likewise
  /// The last gives the saved model. Under outer folds it trains on all rows and tests none.
  std::vector<Split> trials;
  int compared_at = 0;  // the retrieval depth at which models are compared
  std::string split;
  bool redrawn = false;  // the kept split no longer fitted the groups
  Overlap overlap;
  std::vector<std::string> unseen_classes;
  std::vector<std::string> warnings;
};

/// What is known of the rows when a design is drawn.
struct RowFacts {
  std::vector<RowState> states;
  std::vector<PixelHash> pixel_hashes;

  /// Before extraction: all rows count, and only equal files are known to be equal.
  static RowFacts expected(const RowPlan& row_plan);
};

/// Refuses data that cannot be split as the options ask. `kept` gives, for each row, the side that
/// it took in an earlier split that the program made: 0 train, 1 test, -1 none. It may be empty.
SplitPlan draw_design(const RowPlan& row_plan, const RowFacts& facts, const StudyOptions& options,
                      std::span<const int> kept = {});

/// draw_design(), with a split that the program makes kept in `folder` and extended.
SplitPlan draw_kept_design(const Communicator& comm, const RowPlan& row_plan,
                           const FeatureStore& store, const StudyOptions& options,
                           const fs::path& folder, bool writable);

}  // namespace chromatex
