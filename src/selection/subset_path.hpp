#pragma once

#include <ranges>
#include <vector>

#include "core/matrix.hpp"

namespace chromatex {

struct Subset {
  double score = 0;  // the criterion on the training rows; higher is better
  Indices features;
};

/// Subsets of rising size. Each is kept as its change from the one before, so that the path of a
/// forward search takes space in proportion to its length.
class SubsetPath {
 public:
  /// The step's subset is the one before without `removed`, followed by `added`.
  struct Step {
    double score = 0;
    size_t size = 0;
    Indices removed;
    Indices added;
  };

  SubsetPath() = default;
  explicit SubsetPath(const Subset& only) { set(0, only); }
  explicit SubsetPath(std::vector<Step> steps) : steps_(std::move(steps)) {}

  const std::vector<Step>& steps() const { return steps_; }
  size_t size() const { return steps_.size(); }
  bool empty() const { return steps_.empty(); }

  Subset operator[](size_t step) const;
  Subset back() const { return (*this)[size() - 1]; }
  auto subsets() const {
    return std::views::iota(size_t{0}, size()) |
           std::views::transform([this](size_t step) { return (*this)[step]; });
  }
  /// The features of the largest subset with at most `count` of them, or else of the smallest.
  Indices features_up_to(size_t count) const;

  /// Replaces a step's subset, or appends one if `step` is size().
  void set(size_t step, const Subset& subset);

 private:
  std::vector<Step> steps_;
};

}  // namespace chromatex
