#pragma once

#include "api/options.hpp"
#include "parallel/context.hpp"

// The jobs that fill an output folder. All ranks call them, and all get the summary.
namespace chromatex {

struct RunSummary {
  size_t rows = 0;
  size_t columns = 0;
  /// The accuracy, or the precision of retrieval, on the test rows if there are any.
  std::optional<double> rate;
  std::optional<double> validation;
  /// A few lines for the user. After a dry run, they describe the data and forecast the cost.
  std::string text;

  static auto fields(auto& self) {
    return std::tie(self.rows, self.columns, self.rate, self.validation, self.text);
  }
};

/// Fills the feature store.
RunSummary extract(const Context& context, const Options& options);

/// Each extracts, selects features and evaluates, and writes the model and the report.
RunSummary classify(const Context& context, const Options& options);
RunSummary retrieve(const Context& context, const Options& options);

}  // namespace chromatex
