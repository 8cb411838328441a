#pragma once

#include <span>

namespace chromatex {

struct Interval {
  double low = 0;
  double high = 1;
};

/// A 95% interval for the mean of `scores` in 0..1, each the mean of `trials` hits or misses, where
/// only the groups are independent. It is Wilson's, on the effective sample size: the number of
/// independent trials that would vary as much as the groups do (Korn and Graubard, 1998).
Interval interval_over_groups(std::span<const double> scores, std::span<const int> groups,
                              double trials = 1);

}  // namespace chromatex
