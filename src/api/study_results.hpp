#pragma once

#include "api/options.hpp"
#include "evaluation/study.hpp"
#include "extraction/row_plan.hpp"
#include "report/report.hpp"
#include "store/model.hpp"

// A study's outcome in the terms that its output files use: names in place of row numbers.
namespace chromatex {

/// Also fills in the evidence's predictions. Only rank 0 holds the test results that this needs.
Result study_result(const RowPlan& row_plan, const CrossValidator& validator,
                    const StudyOutcome& outcome, Evidence& evidence);

/// The model as it is saved.
Model saved_model(const RowPlan& row_plan, const CrossValidator& validator, TrainedModel trained);

/// A few test rows, spread over the classes, each with the indexed rows that are most like it.
std::vector<QueryExample> example_queries(const CrossValidator& validator,
                                          const TrainedModel& model);

/// Cache key: a hash of all that a study's result files depend on.
Fingerprint study_key(const Options& options, const RowPlan& row_plan,
                      const CrossValidator& validator);

}  // namespace chromatex
