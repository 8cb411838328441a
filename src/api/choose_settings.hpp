#pragma once

#include "api/trial.hpp"

namespace chromatex {

/// From the records of CrossValidator::validate() for each fold, gives each candidate its best
/// setting, and the run its size and its validation rate. `tested` scores the test rows, under the
/// paper protocol only.
void choose_settings(Run& run, const CrossValidator& validator, const Split& trial,
                     std::span<const Record> folds, const Record* tested);

/// Which of the settled runs gives the saved model.
size_t best_run(const std::vector<Run>& runs);

}  // namespace chromatex
