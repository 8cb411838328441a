#pragma once

#include <cstddef>
#include <string_view>

namespace chromatex {

enum class Task { classify, retrieve };
enum class Protocol { honest, paper };

/// Values of the option `folds`, besides a number of random folds and 0 for none.
constexpr int fold_for_each_group = -1;
constexpr int own_folds = -2;

/// Where the test rows come from.
enum class SplitKind {
  own,     // the data's own split
  made,    // a seeded random split
  folds,   // outer folds, each of which is tested once
  all,     // no row is held out
  cohort,  // other data, on which a saved model is scored
};

/// The word for `kind` in result.json.
constexpr std::string_view name_of(SplitKind kind) {
  constexpr std::string_view names[] = {"own", "made", "folds", "all", "cohort"};
  return names[static_cast<int>(kind)];
}

/// What the two sides of the data's own split share. Copies are left out of the rates.
struct Overlap {
  size_t identical_images = 0;  // test images equal to a training image
  size_t near_copies = 0;       // test rows whose image is a near copy of a training image
  size_t shared_groups = 0;
};

}  // namespace chromatex
