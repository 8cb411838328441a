#pragma once

#include "pipeline/trial.hpp"

namespace chromatex {

/// From the records of Examiner::validate() for each fold, gives each candidate its best setting,
/// and the run its size and its validation rate. `tested` scores the test rows, under the paper
/// protocol only.
void settle_run(Run& run, const Examiner& examiner, const Trial& trial,
                std::span<const Record> folds, const Record* tested);

/// Which of the settled runs gives the saved model.
size_t best_run(const std::vector<Run>& runs);

}  // namespace chromatex
