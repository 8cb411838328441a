// `--metric lda`: shrinkage linear discriminants.
#include <cmath>
#include <optional>

#include "linalg/cholesky.hpp"
#include "linalg/gram.hpp"
#include "models/projection.hpp"

namespace chromatex {
namespace {

struct WeightedMeans {
  Matrix<double> means;
  std::vector<float> weights;
};

/// Turns `rows` into weighted differences from their class means.
WeightedMeans centre_on_classes(Matrix<float>& rows, std::span<const int> labels) {
  std::vector<double> sizes(std::ranges::max(labels) + 1);
  for (int label : labels) ++sizes[label];
  WeightedMeans result{{sizes.size(), rows.columns()}, std::vector<float>(rows.columns())};
  parallel_runs(rows.columns(), column_run, [&](size_t begin, size_t end) {
    const auto for_each_row = [&](const auto& visit) {
      for (size_t row = 0; row < rows.rows(); ++row) {
        float* values = &rows(row, begin);
        double* means = &result.means(labels[row], begin);
        for (size_t c = 0; c < end - begin; ++c) visit(c, values[c], means[c]);
      }
    };
    for_each_row([](size_t, float value, double& sum) { sum += value; });
    for (size_t label = 0; label < sizes.size(); ++label) {
      for (size_t c = begin; c < end; ++c) result.means(label, c) /= sizes[label];
    }
    double squares[column_run] = {};
    for_each_row(
        [&](size_t c, float value, double mean) { squares[c] += (value - mean) * (value - mean); });
    float* weights = &result.weights[begin];
    for (size_t c = 0; c < end - begin; ++c) {
      weights[c] = static_cast<float>(1 / std::sqrt(squares[c] / rows.rows() + variance_floor));
    }
    for_each_row([&](size_t c, float& value, double mean) {
      value = static_cast<float>(value - mean) * weights[c];
    });
    // Rounding leaves the overall mean a little off 0, which would count as one more direction.
    for (size_t c = begin; c < end; ++c) {
      double overall = 0;
      for (size_t k = 0; k < sizes.size(); ++k) overall += result.means(k, c) * sizes[k];
      for (size_t k = 0; k < sizes.size(); ++k) {
        result.means(k, c) = (result.means(k, c) - overall / rows.rows()) * result.weights[c];
      }
    }
  });
  return result;
}

/// The discriminant axes for each shrinkage s, one axis to a row. They span S^-1 (class means) and
/// have unit length under S = W + s I. W is the within-class covariance after each column is
/// divided by sqrt(its within-class variance + variance_floor). `rows` is overwritten.
std::vector<Matrix<double>> discriminant_axes(Matrix<float>& rows, std::span<const int> labels,
                                              std::span<const Hyperparameters> settings) {
  auto [means, weights] = centre_on_classes(rows, labels);
  if (means.rows() > means.columns()) {
    // Only the span of the means matters, and this basis of it has no more rows than columns.
    const Matrix<double> spread = product(Operand(means).transposed(), Operand(means).transposed());
    means = product(orthonormal_mixtures(spread), spread);
  }
  const auto n = static_cast<double>(rows.rows());
  const bool wide = is_wide(rows);
  // The wide form is subtracted below from something of its own size, so it needs double precision.
  const Matrix<double> gram = smaller_gram(rows, !wide && has_large_gram(rows));
  const Matrix<double> right = wide ? product(means, rows) : means;
  std::vector<Matrix<double>> all_axes;
  Matrix<double> scratch;
  for (const Hyperparameters& setting : settings) {
    const double shrinkage = setting.shrinkage;
    scratch = gram;
    // M (X^T X + n s I)^-1, which is M S^-1 / n.
    Matrix<double> directions = solve_ridged(scratch, n * shrinkage, right);
    if (wide) {
      // Woodbury: that equals (M - M X^T (X X^T + n s I)^-1 X) / (n s).
      Matrix<double> rest = means;
      add_product(directions, Operand(rows).transposed(), rest.data(), rest.columns(), {-1});
      for (double& value : rest.values()) value /= n * shrinkage;
      directions = std::move(rest);
    }
    const Matrix<double> mixtures = orthonormal_mixtures(product(means, directions));
    Matrix<double> axes = product(mixtures, Operand(directions).transposed(), {std::sqrt(n)});
    for (size_t axis = 0; axis < axes.rows(); ++axis) {
      for (size_t c = 0; c < axes.columns(); ++c) axes(axis, c) *= weights[c];
    }
    all_axes.push_back(std::move(axes));
  }
  return all_axes;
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
    return agreed(context.comm, [&] {
      const Scaler scaler = Scaler::fit_standard(train, first_indices(train.size()));
      Matrix<float> rows = train.read_all();
      scaler.apply(rows);
      auto model = std::make_unique<Projection>(scaler);
      // In retrieval the discriminants find the class, and principal axes order its images.
      std::optional<Projection::Part> principal;
      if (options.retrieval) principal = model->add_principal_axes(rows, 0.5);
      for (const auto& axes : discriminant_axes(rows, train.labels, options.settings)) {
        std::vector parts = {model->add_axes(axes, principal ? 1 : 0)};
        if (principal) parts.push_back(*principal);
        model->add_setting(parts);
      }
      return model;
    });
  }
};

}  // namespace

std::unique_ptr<Estimator> lda_estimator() { return std::make_unique<LdaEstimator>(); }

}  // namespace chromatex
