#pragma once

#include <span>

#include "core/matrix.hpp"
#include "core/random.hpp"

namespace chromatex {

/// Gives each group a fold, 0 .. folds - 1, so that each class is spread as
/// evenly as its groups allow, the lower folds first. The rows' labels and groups count from 0.
/// `fixed` is empty, or holds the fold that each group must have, or -1.
Indices deal_folds(std::span<const int> labels, std::span<const int> groups, int folds,
                   RandomStream random, std::span<const int> fixed = {});

struct ValidationFolds {
  int count = 0;     // 0 if there are too few groups to validate
  Indices of_row;    // -1 for a row that always trains
  Indices left_out;  // the classes with one group, which is never held out
};

/// Five folds, or as many as the smallest class has groups. Labels and groups are any numbers.
ValidationFolds deal_validation_folds(const Indices& labels, const Indices& groups, uint64_t seed);

/// How many groups hold rows of each class.
Indices groups_per_class(std::span<const int> labels, std::span<const int> groups, size_t classes);

}  // namespace chromatex
