#pragma once

#include <string>
#include <vector>

#include "core/files.hpp"
#include "evaluation/steps.hpp"

namespace chromatex {

/// Work that ends in result files, with a checkpoint of its own.
struct ResumableJob {
  fs::path checkpoint;
  double interval = 0;
  /// Called on rank 0: a hash of all that the results depend on.
  std::function<Fingerprint()> key;
  /// Called on rank 0: changes when any of the result files does.
  std::function<std::string()> stamp;
};

template <class Summary>
struct Resumed {
  Summary summary;
  double seconds_saving = 0;  // in this run

  static auto fields(auto& self) { return std::tie(self.summary, self.seconds_saving); }
};

/// run_or_resume(), with the summary in the form in which the checkpoint holds it.
Resumed<Record> run_or_resume_record(const Context& context, const ResumableJob& job,
                                     const std::function<Record(const StepRunner&)>& work);

/// Calls `work` on all ranks, unless it was finished before and its files are untouched. On rank 0,
/// `work` writes the files and returns their summary. The checkpoint is saved however that ends.
template <class Summary>
Resumed<Summary> run_or_resume(const Context& context, const ResumableJob& job,
                               const std::function<Summary(const StepRunner&)>& work) {
  const auto [record, seconds] = run_or_resume_record(
      context, job, [&](const StepRunner& runner) { return to_record(work(runner)); });
  return {from_record<Summary>(record), seconds};
}

/// Changes when one of the files is changed, or removed.
std::string stamp_of(const fs::path& folder, const std::vector<std::string>& names);

}  // namespace chromatex
