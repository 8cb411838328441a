#pragma once

#include <algorithm>

#include "core/matrix.hpp"

namespace chromatex {

/// Union-find over the items 0 .. count - 1.
class DisjointSets {
 public:
  explicit DisjointSets(size_t count) : parents_(first_indices(count)) {}

  /// The lowest item of the set.
  int root(int item) {
    while (parents_[item] != item) item = parents_[item] = parents_[parents_[item]];
    return item;
  }

  void join(int a, int b) {
    const auto [low, high] = std::minmax({root(a), root(b)});
    parents_[high] = low;
  }

  /// For each item, the number of its set. Sets are numbered from 0, by their lowest items.
  Indices numbers() {
    Indices result(parents_.size());
    for (int item = 0, count = 0; item < std::ssize(result); ++item) {
      result[item] = root(item) == item ? count++ : result[root(item)];
    }
    return result;
  }

 private:
  Indices parents_;
};

}  // namespace chromatex
