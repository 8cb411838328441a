#include "evaluation/scoring/jackknife.hpp"

#include <cmath>

#include "core/random.hpp"

namespace chromatex {

Jackknife::Jackknife(std::span<const double> weights, double trials, size_t most_blocks,
                     uint64_t seed)
    : blocks_(std::min(weights.size(), most_blocks)),
      block_of_(first_indices(weights.size())),
      trials_(trials) {
  if (blocks_ < weights.size()) {
    RandomStream(seed, "jackknife").shuffle(block_of_);
    for (int& block : block_of_) block %= static_cast<int>(blocks_);
  }
  double squares = 0;
  double fourth_powers = 0;
  for (double weight : weights) {
    squares += std::pow(weight, 2);
    fourth_powers += std::pow(weight, 4);
  }
  // These are Kish's effective number of groups and Satterthwaite's degrees of freedom. The small
  // term keeps rounding from making five equal groups count as fewer.
  effective_groups_ = 1 / squares + 1e-9;
  freedom_ = std::min<double>(squares * squares / fourth_powers + 1e-9, blocks_) - 1;
}

double Jackknife::margin(double value, std::span<const double> left_out) const {
  double squares = 0;
  for (double other : left_out) squares += std::pow(other - value, 2);
  return student_t95(freedom_) * std::sqrt(squares * (blocks_ - 1) / blocks_);
}

Estimate Jackknife::rate(double value, std::span<const double> left_out, double floor) const {
  const double range = 1 - floor;
  const double share = std::clamp((value - floor) / range, 0.0, 1.0);
  const double error = margin(value, left_out) / range / student_t95(INFINITY);
  if (blocks_ < 2 || std::isnan(error)) return {value};
  // At worst the rows of a group all agree, and the group is one trial.
  double size = effective_groups_;
  if (size >= fewest_groups_for_variance && error > 0) {
    size = std::max(size, std::min(trials_, share * (1 - share) / (error * error)));
  }
  const auto [low, high] = wilson_interval(share, size);
  return {value,
          Interval{std::min(floor + range * low, value), std::max(floor + range * high, value)}};
}

Estimate Jackknife::symmetric(double value, std::span<const double> left_out, double floor) const {
  if (effective_groups_ < fewest_groups_for_variance) return {value};
  // One more trial could have gone either way, so the interval never has no width.
  const double half = std::hypot(margin(value, left_out), student_t95(INFINITY) / trials_);
  return {value, Interval{std::max(value - half, floor), std::min(value + half, 1.0)}};
}

}  // namespace chromatex
