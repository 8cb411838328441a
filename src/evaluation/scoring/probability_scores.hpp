#pragma once

#include "evaluation/scoring/scores.hpp"

namespace chromatex {

/// Adds the scores that rest on probabilities: AUC, average precision, their curves, and the
/// calibration. `blocks` has each prediction's block in `jackknife`.
void add_probability_scores(std::span<const int> labels, std::span<const Prediction> predictions,
                            const Jackknife& jackknife, std::span<const int> blocks,
                            Scores& scores);

}  // namespace chromatex
