#pragma once

#include "api/trial.hpp"
#include "report/report.hpp"

namespace chromatex {

/// Selection and evaluation on a full store: every trial of a design. All ranks build it together;
/// afterwards only rank 0 may ask for its findings.
class Study {
 public:
  Study(const StepRunner& runner, const RowPlan& row_plan, const CrossValidator& validator,
        bool with_model);

  /// Also fills in the evidence's predictions and votes.
  Result result(Evidence& evidence) const;

  /// Also fills in the evidence's example queries.
  Model model(Evidence& evidence) const;

 private:
  const RowPlan& row_plan_;
  const CrossValidator& validator_;
  std::vector<TrialOutcome> outcomes_;
  std::optional<Record> refitted_;
};

/// Stands for all that a study's results depend on, this release included.
Fingerprint study_key(const Options& options, const RowPlan& row_plan,
                      const CrossValidator& validator);

}  // namespace chromatex
