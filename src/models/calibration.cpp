#include "models/calibration.hpp"

#include <algorithm>
#include <cmath>

#include "linalg/cholesky.hpp"
#include "linalg/product.hpp"
#include "linalg/rows.hpp"

namespace chromatex {
namespace {

/// It is divided by the number of classes, because more classes lie closer and need a steeper
/// slope.
constexpr double slope_ridge = 1e-3;
constexpr double offset_ridge = 4;

/// A weight for each row, such that every class present has the same total, and their mean is 1.
std::vector<double> balancing_weights(std::span<const int> labels) {
  std::vector<double> sizes(std::ranges::max(labels) + 1);
  for (int label : labels) ++sizes[label];
  const double mean_size = double(labels.size()) / (sizes.size() - std::ranges::count(sizes, 0));
  std::vector<double> weights;
  for (int label : labels) weights.push_back(mean_size / sizes[label]);
  return weights;
}

/// Writes the probabilities to `shares`, and returns the logarithm of that of class `label`.
double softmax(const Calibration& calibration, std::span<const float> scores,
               std::span<double> shares, int label) {
  for (size_t k = 0; k < scores.size(); ++k) {
    const double offset = calibration.offsets.empty() ? 0 : calibration.offsets[k];
    shares[k] = calibration.slope * scores[k] + offset;
  }
  const double highest = std::ranges::max(shares);
  const double own = shares[label] - highest;
  double total = 0;
  for (double& share : shares) total += share = std::exp(share - highest);
  for (double& share : shares) share /= total;
  return own - std::log(total);
}

/// The weighted negative log-likelihood with its ridge, and its derivatives. The parameters are the
/// offsets, and then the slope.
struct Objective {
  double value = 0;
  Matrix<double> gradient;
  Matrix<double> hessian;

  Objective(const Calibration& at, const Matrix<float>& scores, std::span<const int> labels,
            std::span<const double> weights)
      : gradient(1, scores.columns() + 1), hessian(scores.columns() + 1, scores.columns() + 1) {
    const size_t classes = scores.columns();
    // A class that only test rows have has no scores, and must have no say in the model.
    std::vector<char> scored(classes);
    Matrix<double> weighted(scores.rows(), classes);  // sqrt(weight) times the probabilities
    for (size_t row = 0; row < scores.rows(); ++row) {
      if (std::isinf(scores(row, labels[row]))) continue;
      const std::span<double> p = weighted.row(row);
      const double weight = weights[row];
      value -= weight * softmax(at, scores.row(row), p, labels[row]);
      double mean = 0;
      for (size_t k = 0; k < classes; ++k) mean += p[k] > 0 ? p[k] * scores(row, k) : 0;
      gradient(0, labels[row]) -= weight;
      gradient(0, classes) += weight * (mean - scores(row, labels[row]));
      for (size_t k = 0; k < classes; ++k) {
        const double deviation = p[k] > 0 ? scores(row, k) - mean : 0;
        scored[k] |= std::isfinite(scores(row, k));
        gradient(0, k) += weight * p[k];
        hessian(k, k) += weight * p[k];
        hessian(classes, k) += weight * p[k] * deviation;
        hessian(classes, classes) += weight * p[k] * deviation * deviation;
        p[k] *= std::sqrt(weight);
      }
    }
    const Operand columns = Operand(weighted).transposed();
    add_product(columns, columns, hessian.data(), classes + 1, {.factor = -1, .lower = true});
    const double known = std::max<double>(1, std::ranges::count(scored, 1));
    for (size_t k = 0; k <= classes; ++k) {
      const double ridge = k < classes ? offset_ridge : slope_ridge / known;
      const double parameter = k < classes ? at.offsets[k] : at.slope;
      value += ridge * parameter * parameter / 2;
      gradient(0, k) += ridge * parameter;
      hessian(k, k) += ridge;
    }
  }
};

}  // namespace

// Newton's method. A step that does not lower the objective is halved.
Calibration Calibration::fit(const Matrix<float>& scores, std::span<const int> labels) {
  Calibration best{.offsets = std::vector<double>(scores.columns())};
  if (labels.empty()) return best;
  const std::vector<double> weights = balancing_weights(labels);
  Objective current(best, scores, labels, weights);
  for (int round = 0; round < 50; ++round) {
    const Matrix<double> step = solve_ridged(current.hessian, 1e-9, current.gradient);
    const double before = current.value;
    for (int halvings = 0; halvings < 14 && current.value >= before; ++halvings) {
      const double length = std::ldexp(1, -halvings);
      Calibration next = best;
      for (size_t k = 0; k < next.offsets.size(); ++k) next.offsets[k] -= length * step(0, k);
      // A negative slope would reverse the model's choice, on the evidence of noise.
      next.slope = std::max(1e-3, next.slope - length * step(0, scores.columns()));
      Objective tried(next, scores, labels, weights);
      if (tried.value >= before) continue;
      best = std::move(next);
      current = std::move(tried);
    }
    if (before - current.value < 1e-6 * before) break;
  }
  // A few confident errors weigh heavily in the likelihood, and leave the other rows too unsure.
  // The Brier score weighs them less, so it may steepen the result.
  const auto brier = [&](const Calibration& calibration) {
    return std::ranges::fold_left(calibration.brier_scores(scores, labels), 0.0, std::plus());
  };
  double lowest = brier(best);
  for (int round = 0; round < 4; ++round) {
    Calibration steeper = best;
    steeper.slope *= 1.125;
    for (double& offset : steeper.offsets) offset *= 1.125;
    const double score = brier(steeper);
    if (score >= lowest) break;
    best = std::move(steeper);
    lowest = score;
  }
  // Rounding hides the last bits of exp(), in which the nodes of a cluster may differ.
  const auto round_off = [](double& value) { value = std::round(value * 0x1p16) / 0x1p16; };
  round_off(best.slope);
  std::ranges::for_each(best.offsets, round_off);
  return best;
}

std::vector<double> Calibration::brier_scores(const Matrix<float>& scores,
                                              std::span<const int> labels) const {
  std::vector<double> by_row = balancing_weights(labels);
  for (size_t row = 0; row < by_row.size(); ++row) {
    std::vector<float> errors = probabilities(scores.row(row));
    errors[labels[row]] -= 1;
    by_row[row] *= std::pow(length_of(std::span(errors)), 2);
  }
  return by_row;
}

std::vector<float> Calibration::probabilities(std::span<const float> scores) const {
  std::vector<double> shares(scores.size());
  softmax(*this, scores, shares, 0);
  return {shares.begin(), shares.end()};
}

}  // namespace chromatex
