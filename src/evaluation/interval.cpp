#include "evaluation/interval.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/renumber.hpp"

namespace chromatex {
namespace {

constexpr double z95 = 1.959963984540054;

/// Student's 97.5% point, by the Cornish-Fisher series; exact where that converges slowly.
double t95(double freedom) {
  if (freedom < 3) return freedom < 2 ? 12.7062 : 4.3027;
  return z95 + 2.372272 / freedom + 2.822500 / std::pow(freedom, 2) +
         2.555849 / std::pow(freedom, 3) + 1.589534 / std::pow(freedom, 4);
}

}  // namespace

Interval interval_over_groups(std::span<const double> scores, std::span<const int> groups,
                              double trials) {
  const Renumbered units = renumber(groups);
  const auto count = static_cast<double>(units.originals.size());
  if (count < 2) return {};
  const auto n = static_cast<double>(scores.size());
  const double mean = std::accumulate(scores.begin(), scores.end(), 0.0) / n;
  std::vector<double> residuals(units.originals.size());
  for (size_t i = 0; i < scores.size(); ++i) residuals[units.numbers[i]] += scores[i] - mean;
  const double variance =
      std::inner_product(residuals.begin(), residuals.end(), residuals.begin(), 0.0) / (n * n);
  // With all hits or all misses there is no variance to measure, and each group counts once.
  double size = count;
  if (mean > 0 && mean < 1 && (count < n || trials > 1)) {
    const double corrected = variance * count / (count - 1) * std::pow(t95(count - 1) / z95, 2);
    size = std::min(n * trials, mean * (1 - mean) / std::max(corrected, 1e-300));
  }
  const double pull = z95 * z95 / size;
  const double half = z95 * std::sqrt((mean * (1 - mean) + pull / 4) / size);
  return {std::clamp((mean + pull / 2 - half) / (1 + pull), 0.0, mean),
          std::clamp((mean + pull / 2 + half) / (1 + pull), mean, 1.0)};
}

}  // namespace chromatex
