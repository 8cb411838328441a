#pragma once

#include "api/options.hpp"
#include "evaluation/study.hpp"
#include "extraction/row_plan.hpp"
#include "report/report.hpp"
#include "store/feature_store.hpp"
#include "store/model.hpp"

// A study's outcome in the terms that its output files use: names in place of row numbers.
namespace chromatex {

/// For LabelledRows::images.
Indices images_of_tiles(const RowPlan& row_plan);

/// The part of a result that the data and its splits decide.
Result result_of_plan(const RowPlan& row_plan, const SplitPlan& plan);

/// Also fills in the evidence's predictions. Only rank 0 holds the test results that this needs.
Result study_result(const RowPlan& row_plan, const CrossValidator& validator,
                    const StudyOutcome& outcome, Evidence& evidence);

/// All ranks call it, and rank 0 gets the record, without its validation rate.
TrainingRecord training_record(const Communicator& comm, const RowPlan& row_plan,
                               const CrossValidator& validator, const FeatureStore& store,
                               const TrainedModel& trained);

/// The model as it is saved, but for its training record.
Model saved_model(const RowPlan& row_plan, const CrossValidator& validator, TrainedModel trained);

/// A few test rows, spread over the classes, each with the indexed rows that are most like it.
std::vector<QueryExample> example_queries(const CrossValidator& validator,
                                          const TrainedModel& model);

/// Cache key: a hash of all that a study's result files depend on.
Fingerprint study_key(const Options& options, const RowPlan& row_plan,
                      const CrossValidator& validator);

}  // namespace chromatex
