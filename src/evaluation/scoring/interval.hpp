#pragma once

#include <span>

namespace chromatex {

struct Interval {
  double low = 0;
  double high = 1;
};

/// The 97.5% point of Student's distribution.
double student_t95(double freedom);

/// Wilson's 95% interval for the share `mean` of `size` independent trials.
Interval wilson_interval(double mean, double size);

/// With fewer effective groups than this, their spread says too little about their variance.
constexpr double fewest_groups_for_variance = 5;

/// Kish's effective number of groups, (sum of sizes)² / sum of squared sizes, given each row's
/// group. It is near 1 if one group holds most rows.
double effective_groups(std::span<const int> groups);

/// A 95% interval for the mean of `scores` in 0..1, each the mean of `trials` hits or misses, where
/// only the groups are independent. It is Wilson's, on the effective sample size: the number of
/// independent trials that would vary as much as the groups do (Korn and Graubard, 1998).
Interval interval_over_groups(std::span<const double> scores, std::span<const int> groups,
                              double trials = 1);

}  // namespace chromatex
