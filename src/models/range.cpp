// `--metric range`: the Euclidean distance between features that are scaled to 0..1.
#include "models/scaler.hpp"

namespace chromatex {
namespace {

class RangeModel final : public FittedModel {
 public:
  explicit RangeModel(Scaler scaler) : scaler_(std::move(scaler)) {}

  std::vector<Embedding> embed(Matrix<float> rows, size_t /*neighbours*/) const override {
    scaler_.apply(rows);
    std::vector<Embedding> embeddings(1);
    embeddings[0].novelty.resize(rows.rows());
    embeddings[0].positions = std::move(rows);
    return embeddings;
  }

  Parameters save() const override { return scaler_.save(); }

 private:
  Scaler scaler_;
};

class RangeEstimator final : public Estimator {
 public:
  RangeEstimator() : Estimator({.name = "range"}) {}

  std::unique_ptr<FittedModel> fit(const Context& context, const TrainingRows& train,
                                   const FitOptions& /*options*/) const override {
    return agreed(context.comm,
                  [&] { return std::make_unique<RangeModel>(Scaler::fit_range(train)); });
  }

  std::unique_ptr<FittedModel> load(const Parameters& parameters, size_t columns) const override {
    return std::make_unique<RangeModel>(Scaler::load(parameters, columns, false));
  }
};

}  // namespace

std::unique_ptr<Estimator> range_estimator() { return std::make_unique<RangeEstimator>(); }

}  // namespace chromatex
