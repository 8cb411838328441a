#pragma once

#include "evaluation/splits/split_plan.hpp"
#include "extraction/row_plan.hpp"
#include "report/report.hpp"

namespace chromatex {

/// What a study did with each row of its store, in the first repeat.
struct UsedSplit {
  std::vector<uint8_t> used;        // 0 for a row that the study neither trained on nor tested
  std::vector<std::string> splits;  // "train" or "test"; empty under outer folds
  std::vector<std::string> folds;   // the outer fold that tested the row, or empty
  std::vector<std::string> groups;  // empty for a row that is a group by itself
};

/// split.csv for people, and split.h5 for `export`. A study that holds no rows out has neither.
/// All ranks call it, and rank 0 gets the files.
Files split_files(const Communicator& comm, const RowPlan& row_plan, const SplitPlan& plan);

/// The split of the last study in `folder`, unless that study had other rows than these.
std::optional<UsedSplit> read_used_split(const fs::path& folder, const RowLabels& labels,
                                         const std::vector<Fingerprint>& keys);

}  // namespace chromatex
