// `--metric pca`: half-whitened principal axes, at unit length. It needs no labels.
#include "models/projection.hpp"

namespace chromatex {
namespace {

class PcaEstimator final : public ProjectionEstimator {
 public:
  PcaEstimator() : ProjectionEstimator({.name = "pca", .costly_fit = true}) {}

  std::unique_ptr<FittedModel> fit(const Context& context, const TrainingRows& train,
                                   const FitOptions& /*options*/) const override {
    return fit_principal_projection(context, train, first_indices(train.size()), 1);
  }
};

}  // namespace

std::unique_ptr<Projection> fit_principal_projection(const Context& context,
                                                     const TrainingRows& train,
                                                     std::span<const int> positions,
                                                     double length) {
  auto projection =
      std::make_unique<Projection>(Scaler::fit_standard(context.comm, train, positions));
  projection->add_setting({projection->add_principal_axes(context, train, positions, length)});
  return projection;
}

std::unique_ptr<Estimator> pca_estimator() { return std::make_unique<PcaEstimator>(); }

}  // namespace chromatex
