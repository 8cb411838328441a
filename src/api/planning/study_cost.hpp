#pragma once

#include <vector>

#include "evaluation/study_options.hpp"

namespace chromatex {

/// On a large set, only this many training rows get altered copies.
constexpr size_t most_copied_rows = 4096;

/// What the splits of a study are expected to hold.
struct StudySize {
  struct Sides {
    size_t train = 0;
    size_t test = 0;
    int folds = 0;      // of validation
    size_t groups = 0;  // of the training rows
  };
  size_t classes = 0;
  std::vector<Sides> splits;
};

/// A study that will follow extraction, on this many columns.
struct PlannedStudy {
  StudyOptions options;
  size_t columns = 0;
  StudySize size;
  std::vector<std::vector<double>> family_weights = {{}};  // that are worth validating
};

/// Seconds are those of one core that does `multiply_adds_per_second`. Bytes are on each rank.
struct StudyCost {
  double search_seconds = 0;
  double model_seconds = 0;
  double search_bytes = 0;  // the least in which the searches run
  double column_bytes = 0;  // that they also hold, where there is room
  double fit_bytes = 0;     // of the largest fit
};

StudyCost study_cost(const PlannedStudy& study, int ranks);

}  // namespace chromatex
