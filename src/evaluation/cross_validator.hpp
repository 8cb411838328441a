#pragma once

#include <functional>

#include "core/fingerprint.hpp"
#include "evaluation/feature_pool.hpp"
#include "evaluation/scoring/scores.hpp"
#include "evaluation/steps.hpp"
#include "evaluation/study_data.hpp"
#include "models/predictor.hpp"

namespace chromatex {

/// A subset of features, with the settings that validated best for it.
struct Candidate {
  Indices features;
  Hyperparameters setting = {};
  int voters = 1;
  Calibration calibration = {};
  std::optional<Familiarity> familiarity = {};
  std::optional<double> validation = {};
  std::optional<double> test = {};  // under the paper protocol

  static auto fields(auto& self) {
    return std::tie(self.features, self.setting, self.voters, self.calibration, self.familiarity,
                    self.validation, self.test);
  }
};

/// Cache keys.
Fingerprint hash_of(const Hyperparameters& setting);
Fingerprint hash_of(const Candidate& candidate);

/// Training rows, and the held-out rows that score a fit on them.
struct Fold {
  Indices train;
  Indices held;
  /// How many held-out rows each of `held` represents: 1, unless `held` is a sample of them.
  std::vector<double> weights;
};

/// How one subset of features did on one fold, under one setting.
struct FoldResult {
  /// The weighted sum of the rows' rates for each number of voters. Empty for a classifier that
  /// gives scores, since its answers depend on a calibration from all folds.
  std::vector<double> hits;
  /// The scores of each held-out row, for every class of the study.
  Matrix<float> scores;
  /// The largest values among the held-out rows, enough to find the 99th percentile of all folds.
  std::vector<float> distances;
  std::vector<float> novelties;

  static auto fields(auto& self) {
    return std::tie(self.hits, self.scores, self.distances, self.novelties);
  }
};

/// The number of values at or above the 99th percentile.
constexpr size_t tail_size(size_t values) { return 1 + values / 100; }

/// A Predictor, with what its numbers refer to in the study.
struct TrainedModel {
  Predictor predictor;
  Indices columns;  // of the table, which the predictor reads
  Indices classes;  // the study's class for each of the predictor's
  Indices indexed;  // the table's row for each indexed row
};

struct TestResult {
  std::vector<Prediction> predictions;  // classification
  std::vector<QueryResult> queries;     // retrieval
  PrecisionAtRecall curve_sum{};

  /// The sum of the rates of some test rows, and their number.
  struct RateSum {
    double sum = 0;
    size_t rows = 0;
  };
  /// Of the unaltered rows, and then for each of robustness_checks. Empty if no row was altered.
  std::vector<RateSum> robustness;

  static auto fields(auto& self) {
    return std::tie(self.predictions, self.queries, self.curve_sum, self.robustness);
  }
};

/// Fits models on some rows of a study and scores them on others. Members that take a Context are
/// collective, and give the same result on any number of ranks.
class CrossValidator {
 public:
  /// `options` must have been through resolve_defaults().
  CrossValidator(StudyData given_data, const StudyOptions& given_options);

  const StudyData data;
  const StudyOptions& options;
  const Estimator& estimator;
  const FeaturePool pool;
  /// The numbers of voting neighbours that validation tries.
  const Indices voter_counts;

  /// Cache key: a hash of the rows' values, labels and groups.
  Fingerprint key(const Indices& rows) const;
  /// Cache key: a hash of the program version, and the options that a fit and its scores depend on.
  Fingerprint method() const;

  /// The settings that validation tries.
  std::vector<Hyperparameters> settings(const std::vector<double>& family_weights) const;
  FitOptions fit_options(const std::vector<Hyperparameters>& settings) const;
  FitCost cost(size_t rows, const Indices& features,
               const std::vector<Hyperparameters>& settings) const;
  Fold fold(Indices train, const Indices& held) const;

  /// The step that scores subsets on a fold, which must outlive it. Its record holds the
  /// FoldResults by subset, and then by setting.
  Step validation_step(const Fold& fold, const std::vector<Indices>& subsets,
                       const std::vector<Hyperparameters>& settings) const;

  /// Fits a candidate on `rows`, which, without copies, also become its index.
  TrainedModel train(const Context& context, const Indices& rows, const Candidate& candidate) const;
  /// Replaces the model's index by these rows.
  void reindex(const Context& context, TrainedModel& model, const Indices& rows) const;
  std::vector<Match> match(const Context& context, const TrainedModel& model, const Indices& rows,
                           size_t count) const;
  TestResult test(const Context& context, const TrainedModel& model, const Indices& rows) const;
  /// Scores the altered versions of the test rows `rows`.
  std::vector<TestResult::RateSum> robustness(const Context& context, const TrainedModel& model,
                                              const Indices& rows) const;

 private:
  /// Gives the values of the given rows, in the columns of one subset.
  using Reader = std::function<Matrix<float>(std::span<const int> rows)>;

  bool retrieves() const { return options.task == Task::retrieve; }
  Reader table_reader(const Indices& columns) const;
  TrainedModel fit(const Context& context, const Indices& rows, const Indices& features,
                   const std::vector<Hyperparameters>& settings, const Reader& read) const;
  void index(const Context& context, std::span<TrainedModel> by_setting, Indices rows,
             const Reader& read) const;
  std::vector<std::vector<FoldResult>> validate(const Context& context, const Fold& fold,
                                                const std::vector<Indices>& subsets,
                                                const std::vector<Hyperparameters>& settings) const;
  std::vector<FoldResult> validate_subset(const Context& context, const Fold& fold,
                                          const Indices& features,
                                          const std::vector<Hyperparameters>& settings,
                                          const Reader& read) const;
};

}  // namespace chromatex
