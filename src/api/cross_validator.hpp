#pragma once

#include "api/kept_split.hpp"
#include "api/study_table.hpp"
#include "core/record.hpp"
#include "store/model.hpp"

namespace chromatex {

/// The settings that validation tries.
struct Grid {
  std::vector<double> shrinkages;
  Indices neighbours;

  explicit Grid(const StudyOptions& options);
  size_t size() const { return shrinkages.size() * neighbours.size(); }
};

/// How many of the largest values reach down to what 99% of the rows stay under.
constexpr size_t tail_size(size_t rows) { return 1 + rows / 100; }

/// Fits metrics on some rows and scores them on others. Results are records, for the checkpoint.
class CrossValidator {
 public:
  CrossValidator(const StudyTable& table, const SplitPlan& design, const StudyOptions& options);

  const StudyTable& table() const { return table_; }
  const SplitPlan& design() const { return design_; }
  const StudyOptions& options() const { return options_; }
  const FeaturePool& pool() const { return pool_; }
  const Grid& grid() const { return grid_; }
  /// Stands for these rows' values, labels and groups, under this release.
  Fingerprint key(const Indices& rows) const;
  /// Stands for the options that the records below depend on.
  Fingerprint method() const;

  /// "hits": the summed scores of `held`, by subset, shrinkage and neighbour count.
  /// "far" and "strange": the largest distances and strangenesses in `held`, by subset and
  /// shrinkage; as many as tail_size() gives for all of the rows.
  Record validate(const Indices& train, const Indices& held,
                  const std::vector<Indices>& subsets) const;

  /// For each test row: "predicted", "nearest" (a position in `train`), "distance" and "strange";
  /// in retrieval "precision", "average_precision", and the sum "curve". With `keep_metric`, also
  /// the metric's fields under "metric/".
  Record test(const Indices& train, const Indices& test, const Indices& features, double shrinkage,
              int neighbours, bool keep_metric) const;

  /// The model whose metric `tested` holds, with `rows` as its index.
  Model assemble(const Record& tested, const Indices& features, const Indices& rows) const;

 private:
  struct Placed;
  Placed place(Matrix<float> train_values, Matrix<float> held_values, const Indices& train,
               const Indices& features, const std::vector<double>& shrinkages) const;
  bool retrieves() const { return options_.task == Task::retrieve; }

  const StudyTable& table_;
  const SplitPlan& design_;
  const StudyOptions& options_;
  FeaturePool pool_;
  Grid grid_;
};

}  // namespace chromatex
