#include "evaluation/scoring/interval.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <ranges>

namespace chromatex {
namespace {

constexpr double z95 = 1.959963984540054;

double effective_sample_size(std::span<const double> scores, std::span<const int> groups,
                             double mean, double trials) {
  // At worst the rows of a group all agree, and the group is one trial.
  const double worst = effective_groups(groups);
  if (mean <= 0 || mean >= 1 || worst < fewest_groups_for_variance) return worst;
  std::map<int, std::pair<double, double>> totals;  // each group's rows and residual
  for (const auto [score, group] : std::views::zip(scores, groups)) {
    auto& [rows, residual] = totals[group];
    ++rows;
    residual += score - mean;
  }
  const auto n = static_cast<double>(scores.size());
  double variance = 0;
  double squares = 0;
  double fourth_powers = 0;
  for (const auto& [rows, residual] : std::views::values(totals)) {
    // A large group pulls the mean towards itself, which shrinks its residual (Bell and McCaffrey).
    variance += residual * residual / (n * (n - rows));
    squares += std::pow(rows, 2);
    fourth_powers += std::pow(rows, 4);
  }
  // Satterthwaite's degrees of freedom: the variance rests mostly on the largest groups.
  variance *= std::pow(student_t95(squares * squares / fourth_powers - 1) / z95, 2);
  return std::min(n * trials, std::max(worst, mean * (1 - mean) / std::max(variance, 1e-300)));
}

}  // namespace

double student_t95(double freedom) {
  // The Cornish-Fisher series converges slowly below three degrees of freedom.
  if (freedom < 3) return freedom < 2 ? 12.7062 : 4.3027;
  return z95 + 2.372272 / freedom + 2.822500 / std::pow(freedom, 2) +
         2.555849 / std::pow(freedom, 3) + 1.589534 / std::pow(freedom, 4);
}

Interval wilson_interval(double mean, double size) {
  const double pull = z95 * z95 / size;
  const double half = z95 * std::sqrt((mean * (1 - mean) + pull / 4) / size);
  return {std::clamp((mean + pull / 2 - half) / (1 + pull), 0.0, mean),
          std::clamp((mean + pull / 2 + half) / (1 + pull), mean, 1.0)};
}

double effective_groups(std::span<const int> groups) {
  std::map<int, double> sizes;
  double squares = 0;
  for (int group : groups) squares += 2 * sizes[group]++ + 1;
  return std::pow(static_cast<double>(groups.size()), 2) / squares;
}

Interval interval_over_groups(std::span<const double> scores, std::span<const int> groups,
                              double trials) {
  if (std::ranges::all_of(groups, [&](int group) { return group == groups[0]; })) return {};
  const double mean = std::accumulate(scores.begin(), scores.end(), 0.0) / scores.size();
  return wilson_interval(mean, effective_sample_size(scores, groups, mean, trials));
}

}  // namespace chromatex
