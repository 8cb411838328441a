// `--metric lda`: shrinkage linear discriminants.
#include <cmath>
#include <optional>

#include "linalg/cholesky.hpp"
#include "linalg/gram.hpp"
#include "models/class_moments.hpp"
#include "models/projection.hpp"

namespace chromatex {
namespace {

/// What the discriminants need to know of the rows, after each standardised column is multiplied by
/// its weight: 1 / sqrt(its within-class variance + variance_floor).
struct WeightedScatter {
  std::vector<float> weights;
  /// Rows that span the class means.
  Matrix<double> means;
  /// Of X, the differences of the rows from their class means.
  Gram gram;
};

Matrix<double> span_of_means(const ClassMoments& moments, std::span<const float> weights,
                             size_t rows) {
  Matrix<double> means = moments.means;
  // Rounding leaves the overall mean a little off 0, which would count as one more direction.
  for (size_t c = 0; c < means.columns(); ++c) {
    double overall = 0;
    for (size_t k = 0; k < means.rows(); ++k) overall += means(k, c) * moments.sizes[k] / rows;
    for (size_t k = 0; k < means.rows(); ++k) means(k, c) = (means(k, c) - overall) * weights[c];
  }
  if (means.rows() <= means.columns()) return means;
  // This basis has no more rows than columns.
  const Matrix<double> spread = product(Operand(means).transposed(), Operand(means).transposed());
  return product(orthonormal_mixtures(spread), spread);
}

WeightedScatter weighted_scatter(const Context& context, const TrainingRows& train,
                                 const Scaler& scaler) {
  const Indices positions = first_indices(train.size());
  const ClassMoments moments(context, train, positions, scaler, Scaler::far);
  std::vector<float> weights;
  for (double variance : moments.within_classes) {
    weights.push_back(static_cast<float>(1 / std::sqrt(variance + variance_floor)));
  }
  const auto read = [&](Range range) {
    Matrix<float> rows = train.read(std::span(positions).subspan(range.begin, range.size()));
    scaler.apply(rows);
    parallel_runs(rows.rows(), 1 + 65536 / weights.size(), [&](size_t begin, size_t end) {
      for (size_t row = begin; row < end; ++row) {
        const double* means = moments.means.row(train.labels[range.begin + row]).data();
        float* values = rows.row(row).data();
        for (size_t c = 0; c < weights.size(); ++c) {
          values[c] = static_cast<float>(values[c] - means[c]) * weights[c];
        }
      }
    });
    return rows;
  };
  const StreamedMatrix x{train.size(), weights.size(), read};
  // The wide form is subtracted from something of its own size, so it needs double precision.
  Gram gram = smaller_gram(context, "within-class scatter", x, !x.is_wide() && x.has_large_gram());
  return {weights, span_of_means(moments, weights, train.size()), std::move(gram)};
}

/// The discriminant axes of n rows for the shrinkage s, one axis to a row. They span
/// S^-1 (class means) and have unit length under S = X^T X / n + s I. `right` is the means M, or
/// M X^T where X is wide.
Matrix<double> discriminant_axes(const WeightedScatter& scatter, const Matrix<double>& right,
                                 double n, double shrinkage) {
  const auto& [weights, means, gram] = scatter;
  Matrix<double> scratch = gram.lower;
  // M (X^T X + n s I)^-1, which is M S^-1 / n.
  Matrix<double> directions = solve_ridged(scratch, n * shrinkage, right);
  if (gram.is_wide()) {
    // Woodbury: that equals (M - M X^T (X X^T + n s I)^-1 X) / (n s).
    Matrix<double> rest = means;
    add_product(directions, Operand(gram.wide).transposed(), rest.data(), rest.columns(), {-1});
    for (double& value : rest.values()) value /= n * shrinkage;
    directions = std::move(rest);
  }
  const Matrix<double> mixtures = orthonormal_mixtures(product(means, directions));
  Matrix<double> axes = product(mixtures, Operand(directions).transposed(), {std::sqrt(n)});
  for (size_t axis = 0; axis < axes.rows(); ++axis) {
    for (size_t c = 0; c < axes.columns(); ++c) axes(axis, c) *= weights[c];
  }
  return axes;
}

class LdaEstimator final : public ProjectionEstimator {
 public:
  LdaEstimator()
      : ProjectionEstimator({.name = "lda",
                             .shrinkages = {3, 0.3, 0.03, 0.003, 0.0003},
                             .needs_labels = true,
                             .costly_fit = true}) {}

  // 0.3 suits up to about 700 rows, and the best shrinkage falls as rows are added.
  double usual_shrinkage(size_t rows) const override {
    return 0.3 * std::pow(std::min(1.0, 700.0 / rows), 2);
  }

  std::unique_ptr<FittedModel> fit(const Context& context, const TrainingRows& train,
                                   const FitOptions& options) const override {
    const Indices positions = first_indices(train.size());
    const Scaler scaler = Scaler::fit_standard(context.comm, train, positions);
    auto model = std::make_unique<Projection>(scaler);
    // In retrieval the discriminants find the class, and principal axes order its images.
    std::optional<Projection::Part> principal;
    if (options.retrieval) principal = model->add_principal_axes(context, train, positions, 0.5);
    const WeightedScatter scatter = weighted_scatter(context, train, scaler);
    const Matrix<double> right =
        scatter.gram.is_wide() ? product(scatter.means, scatter.gram.wide) : scatter.means;
    const auto solve = [&](Range one) {
      const double shrinkage = options.settings[one.begin].shrinkage;
      return std::vector{discriminant_axes(scatter, right, double(train.size()), shrinkage)};
    };
    for (const Matrix<double>& axes : map_blocks(context.comm, options.settings.size(), 1, solve)) {
      std::vector parts = {model->add_axes(axes, principal ? 1 : 0)};
      if (principal) parts.push_back(*principal);
      model->add_setting(parts);
    }
    return model;
  }
};

}  // namespace

std::unique_ptr<Estimator> lda_estimator() { return std::make_unique<LdaEstimator>(); }

}  // namespace chromatex
