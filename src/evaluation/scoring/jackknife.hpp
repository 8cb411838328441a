#pragma once

#include <optional>
#include <span>

#include "core/matrix.hpp"
#include "evaluation/scoring/interval.hpp"

namespace chromatex {

/// A score with its 95% interval, which is absent where the test groups are too few for one.
struct Estimate {
  double value = 0;
  std::optional<Interval> interval = {};
};

/// Intervals from resampling the test groups. A score is computed again with each block of groups
/// left out, and the spread of those values gives its variance. Each group is a block of its own
/// while that is cheap; otherwise the seed deals the groups into `most_blocks` blocks.
class Jackknife {
 public:
  /// `weights` has each group's share of the score. The rows together count as at most `trials`
  /// independent trials.
  Jackknife(std::span<const double> weights, double trials, size_t most_blocks, uint64_t seed);

  size_t blocks() const { return blocks_; }
  int block_of(int group) const { return block_of_[group]; }

  /// For a score between `floor` and 1: Wilson's interval on the effective sample size, which stays
  /// wide when no mistake was seen. `left_out` has the score without each block.
  Estimate rate(double value, std::span<const double> left_out, double floor = 0) const;
  /// For a score between `floor` and 1 that is no rate: Student's interval.
  Estimate symmetric(double value, std::span<const double> left_out, double floor) const;

 private:
  /// Half the width of Student's interval. It is NaN if the score is undefined without some block.
  double margin(double value, std::span<const double> left_out) const;

  size_t blocks_;
  Indices block_of_;
  double trials_;
  double effective_groups_ = 0;
  double freedom_ = 0;
};

}  // namespace chromatex
