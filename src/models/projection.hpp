#pragma once

#include "models/scaler.hpp"

namespace chromatex {

/// Standardises rows and projects them onto learned axes: the model of `lda` and `pca`.
class Projection final : public FittedModel {
 public:
  /// Consecutive axes. Their coordinates are scaled to `length`, unless that is 0.
  struct Part {
    size_t first = 0;
    size_t count = 0;
    double length = 0;
  };

  explicit Projection(Scaler scaler) : scaler_(std::move(scaler)) {}
  Projection(const Parameters& parameters, size_t columns);

  /// Each row of `axes` is one axis.
  Part add_axes(const Matrix<double>& axes, double length);
  /// Adds up to 64 principal axes of the rows that the scaler was fitted on. Collective.
  Part add_principal_axes(const Context& context, const TrainingRows& train,
                          std::span<const int> positions, double length);
  /// The next setting's positions are these parts, side by side.
  void add_setting(std::vector<Part> parts) { settings_.push_back(std::move(parts)); }

  /// The novelty is the root mean square of a row's standardised features, because a projection
  /// can put a foreign image close to a class.
  std::vector<Embedding> embed(Matrix<float> rows, size_t neighbours) const override;
  Parameters save() const override;
  bool has_unit_length() const override { return true; }

 private:
  Scaler scaler_;
  Matrix<float> axes_;
  std::vector<std::vector<Part>> settings_;
};

/// What `lda` and `pca` have in common.
class ProjectionEstimator : public Estimator {
 public:
  using Estimator::Estimator;

  std::unique_ptr<FittedModel> load(const Parameters& parameters, size_t columns) const final {
    return std::make_unique<Projection>(parameters, columns);
  }
  FitCost cost(double rows, double columns, const FitOptions& options) const final;
};

/// The `pca` model of the training rows at `positions`, with its positions at the given length.
/// Collective.
std::unique_ptr<Projection> fit_principal_projection(const Context& context,
                                                     const TrainingRows& train,
                                                     std::span<const int> positions, double length);

}  // namespace chromatex
