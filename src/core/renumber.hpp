#pragma once

#include <algorithm>
#include <span>

#include "core/matrix.hpp"

namespace chromatex {

/// Labels or groups as 0, 1, 2, ... in their old order: originals[numbers[i]] was labels[i].
struct Renumbered {
  Indices numbers;
  Indices originals;
};

inline Renumbered renumber(std::span<const int> labels) {
  const Indices sorted = distinct({labels.begin(), labels.end()});
  Indices numbers;
  for (int label : labels) {
    numbers.push_back(std::lower_bound(sorted.begin(), sorted.end(), label) - sorted.begin());
  }
  return {numbers, sorted};
}

}  // namespace chromatex
