#pragma once

#include "evaluation/steps.hpp"
#include "store/checkpoint.hpp"

namespace chromatex {

/// Work that ends in result files, with a checkpoint of its own.
struct ResumableJob {
  fs::path checkpoint;
  double interval = 0;
  /// On rank 0: stands for all that the results depend on.
  std::function<Fingerprint()> key;
  /// On rank 0: changes when any of the result files does.
  std::function<std::string()> stamp;
  /// On all ranks. Rank 0 writes the files, and returns what to remember.
  std::function<Record(const StepRunner&)> work;
};

/// Does the work, unless it was finished and its files are untouched. The checkpoint is saved
/// however that ends. Rank 0 gets the work's record, with the seconds spent "saving" this time.
Record run_or_resume(const Context& context, const ResumableJob& job);

/// Changes when one of the files is changed, or removed.
std::string stamp_of(const fs::path& folder, const std::vector<std::string>& names);

}  // namespace chromatex
