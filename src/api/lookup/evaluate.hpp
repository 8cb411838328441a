#pragma once

#include "api/job.hpp"
#include "api/lookup/lookup.hpp"

namespace chromatex {

struct EvaluateOptions : LookupOptions {
  fs::path out = {};
  std::string positive = {};  // of two classes, the one that sensitivity is about
  uint64_t seed = 1;          // of the intervals
  /// The options above as text, for result.json and methods.md. See Options.
  OptionTexts texts = {};
  std::vector<std::string> arguments = {};
};

/// Scores a saved model on one labelled data set, fitting nothing, and writes the result files.
/// All ranks call it, and all get the summary.
RunSummary evaluate(const Context& context, EvaluateOptions options);

}  // namespace chromatex
