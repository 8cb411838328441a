#pragma once

#include "api/workspace.hpp"

// Altered copies of images: those that a model trains on, and those of the robustness table.
namespace chromatex {

/// The altered rows that a study needs, ascending. `with_robustness` adds those of its test rows.
std::vector<AlteredRow> altered_rows_for(const RowPlan& row_plan, const SplitPlan& plan,
                                         const StudyOptions& options, bool with_robustness);

/// About how many those will be, before the rows are split.
size_t expected_altered_rows(const RowPlan& row_plan, const PlannedStudy& study);

/// The features of altered rows. They have a store of their own, so that nothing counts or exports
/// them with the user's images.
struct AlteredStore {
  std::vector<AlteredRow> rows;         // ascending
  std::unique_ptr<FeatureStore> store;  // null without rows
};

/// Brings the store `name` up to date. `rows` may come in any order, and repeat. Collective.
AlteredStore extract_altered(Workspace& space, const std::string& name, const RowPlan& row_plan,
                             const std::vector<ColumnPart>& parts, std::vector<AlteredRow> rows);

}  // namespace chromatex
