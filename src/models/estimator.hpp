#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/record.hpp"
#include "linalg/neighbours.hpp"
#include "models/training_rows.hpp"
#include "parallel/context.hpp"
#include "parallel/shared_work.hpp"

namespace chromatex {

/// One setting of the values that validation chooses for a fit.
struct Hyperparameters {
  double shrinkage = 0;
  /// The weight of each feature family in the distance. Empty for selected features.
  std::vector<double> family_weights = {};

  static auto fields(auto& self) { return std::tie(self.shrinkage, self.family_weights); }
};

struct FitOptions {
  /// A model is fitted for all of these at once, because they share most of the work.
  std::vector<Hyperparameters> settings = {{}};
  /// The positions must also order the images within a class.
  bool retrieval = false;
  size_t landmarks = 4096;
  uint64_t seed = 1;
};

/// What a model makes of some rows under one setting. Each row's part depends on that row alone.
struct Embedding {
  /// Coordinates in which near rows are alike. Empty if the model searches its own landmarks.
  Matrix<float> positions = {};
  /// A score for each class, higher for a likelier one. Empty if neighbours vote on the class.
  Matrix<float> scores = {};
  /// The nearest of FittedModel::landmarks(), where there are no positions.
  Matrix<Neighbour> nearest = {};
  /// Grows as a row looks less like the training rows.
  std::vector<float> novelty = {};
};

/// The arrays that a model file holds for a fitted model.
struct Parameters {
  Record numbers;
  std::map<std::string, Matrix<uint8_t>> bytes = {};

  /// Refuses an array that is missing, has another size, or has a value beyond +-`largest`.
  std::vector<float> floats(const std::string& name, size_t size, double largest = 3e38) const;
  /// 0 for a missing array.
  size_t size_of(const std::string& name) const;
};

/// What an Estimator has learned. Threads may call any member together.
class FittedModel {
 public:
  virtual ~FittedModel() = default;

  /// One embedding for each setting of the fit. `neighbours` is the width of Embedding::nearest.
  virtual std::vector<Embedding> embed(Matrix<float> rows, size_t neighbours) const = 0;
  /// The parameters for the first setting.
  virtual Parameters save() const = 0;

  /// The training rows that Embedding::nearest refers to. Empty if the model gives positions.
  virtual Indices landmarks() const { return {}; }
  /// Whether positions are directions, so that a mean of them belongs at unit length.
  virtual bool has_unit_length() const { return false; }
  /// Each query's `count` nearest rows of `index`, nearest first. Euclidean by default.
  virtual Matrix<Neighbour> nearest(const Matrix<float>& queries, const Matrix<float>& index,
                                    size_t count) const;
  /// For each query, a row of numbers that order `index` as its distances do.
  virtual Matrix<float> ranking_keys(const Matrix<float>& queries,
                                     const Matrix<float>& index) const {
    return squared_distances(queries, index);
  }
};

/// What one core does in single precision, for forecasts.
constexpr double multiply_adds_per_second = 6e10;

/// The processor time of one fit, and the memory that it takes on each rank.
struct FitCost {
  double seconds = 0;
  double bytes = 0;
  /// Whether ranks that fit together divide most of that time between them.
  bool shared = true;
};

/// A kind of model: a value of --metric. Each is one file, and one line in estimator.cpp.
class Estimator {
 public:
  struct Traits {
    std::string name;
    /// The shrinkages worth validating; {0} for a model that has none.
    std::vector<double> shrinkages = {0};
    bool needs_labels = false;
    /// A fit costs far more than a search for neighbours, so fewer subset sizes are tried.
    bool costly_fit = false;
    /// The model scores the classes itself, where others let neighbours vote.
    bool gives_scores = false;
    /// A row is unfamiliar beyond this multiple of the novelty of held-out training rows.
    double novelty_allowance = 1.5;
  };

  explicit Estimator(Traits given) : traits(std::move(given)) {}
  virtual ~Estimator() = default;

  const Traits traits;

  /// Among shrinkages that validate equally well, the one nearest to this is chosen.
  virtual double usual_shrinkage(size_t /*rows*/) const { return 1; }
  /// The family weights worth validating for these columns, the safest choice first.
  virtual std::vector<std::vector<double>> family_weights(std::span<const Column>) const {
    return {{}};
  }
  /// Collective: all ranks pass the same rows, and get the same model on any rank count.
  virtual std::unique_ptr<FittedModel> fit(const Context& context, const TrainingRows& train,
                                           const FitOptions& options) const = 0;
  /// Refuses parameters that are not a whole model for rows of `columns` columns.
  virtual std::unique_ptr<FittedModel> load(const Parameters& parameters, size_t columns) const = 0;
  /// How many of so many training rows the model keeps to measure distances to, if any.
  virtual size_t landmark_count(size_t /*rows*/, const FitOptions& /*options*/) const { return 0; }
  /// A rough forecast, which includes applying the model to a quarter as many rows.
  virtual FitCost cost(double rows, double columns, const FitOptions& options) const;
};

/// Adds an estimator to the built-in ones. Call it before any job starts.
void register_estimator(std::unique_ptr<Estimator> estimator);
std::vector<std::string> estimator_names();
/// Refuses an unknown name.
const Estimator& find_estimator(std::string_view name);

}  // namespace chromatex
