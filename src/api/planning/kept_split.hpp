#pragma once

#include "api/planning/row_facts.hpp"
#include "api/planning/study_cost.hpp"
#include "evaluation/splits/split_plan.hpp"

namespace chromatex {

/// Refuses, before extraction, data that cannot be split as the options ask.
StudySize check_splits(const RowPlan& row_plan, const StudyOptions& options);

/// Adds the notes on the data, and the counts of what was left out before the split.
void add_data_warnings(SplitPlan& plan, const RowPlan& row_plan, std::span<const RowFacts> facts);

/// The plan for the stored rows. A made split is kept in `folder`, and extended to new rows.
/// Older folders hold a split for each tiling, which still decides outside a sweep.
SplitPlan plan_kept_splits(const Communicator& comm, const RowPlan& row_plan,
                           const FeatureStore& store, const StudyOptions& options,
                           const fs::path& folder, bool writable, bool in_sweep = false);

}  // namespace chromatex
