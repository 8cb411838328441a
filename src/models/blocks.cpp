// `--metric blocks`: a sum of one distance for each kind of feature.
#include <algorithm>

#include "linalg/rows.hpp"
#include "models/block_metric.hpp"
#include "models/estimator.hpp"

namespace chromatex {
namespace {

class BlocksModel final : public FittedModel {
 public:
  explicit BlocksModel(BlockMetric metric) : metric_(std::move(metric)) {}

  std::vector<Embedding> embed(Matrix<float> rows, size_t /*neighbours*/) const override {
    return {{.positions = metric_.embed(rows), .novelty = std::vector<float>(rows.rows())}};
  }

  Parameters save() const override { return {metric_.save()}; }

  Matrix<float> ranking_keys(const Matrix<float>& queries,
                             const Matrix<float>& index) const override {
    return metric_.distances(queries, index);
  }

  Matrix<Neighbour> nearest(const Matrix<float>& queries, const Matrix<float>& index,
                            size_t count) const override {
    Matrix<Neighbour> found(queries.rows(), std::min(count, index.rows()));
    parallel_runs(queries.rows(), 64, [&](size_t begin, size_t end) {
      throw_if_stopped();
      const Matrix<float> distances = metric_.distances(row_range(queries, begin, end), index);
      for (size_t q = begin; q < end; ++q) keep_nearest(distances.row(q - begin), found.row(q));
    });
    return found;
  }

 private:
  BlockMetric metric_;
};

class BlocksEstimator final : public Estimator {
 public:
  BlocksEstimator() : Estimator({.name = "blocks"}) {}

  std::unique_ptr<FittedModel> fit(const Context& context, const TrainingRows& train,
                                   const FitOptions& /*options*/) const override {
    return agreed(context.comm, [&] {
      return std::make_unique<BlocksModel>(
          BlockMetric::fit(train.read_all(), train.columns, train.features));
    });
  }

  std::unique_ptr<FittedModel> load(const Parameters& parameters, size_t columns) const override {
    return std::make_unique<BlocksModel>(BlockMetric::load(parameters.numbers, columns));
  }
};

}  // namespace

std::unique_ptr<Estimator> blocks_estimator() { return std::make_unique<BlocksEstimator>(); }

}  // namespace chromatex
