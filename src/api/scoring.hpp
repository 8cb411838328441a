#pragma once

#include "api/trial.hpp"
#include "report/report.hpp"

namespace chromatex {

/// Pools the test rows of all trials, given one run for each. Fills in the evidence's predictions
/// and votes.
Scores score_runs(const RowPlan& row_plan, const SplitPlan& design, const StudyOptions& options,
                  std::span<const Run* const> runs, Evidence& evidence);

/// An image's class from its tiles' predictions: the commonest, and among equals the one with the
/// closest tile.
ImageVote vote_of_tiles(std::vector<Prediction> tiles);

}  // namespace chromatex
