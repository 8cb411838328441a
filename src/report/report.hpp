#pragma once

#include <functional>
#include <map>

#include "features/neutrosophic/transform.hpp"
#include "report/results.hpp"

namespace chromatex {

/// Contents by path within the output folder.
using Files = std::map<std::string, std::string>;

/// What a report shows of single rows.
struct Evidence {
  std::function<RowName(int row)> name;
  /// A row's pixels, at most `side` on the longer side, or nothing where they cannot be read.
  /// Threads may call it together. Unset for a feature table.
  std::function<std::optional<Image>(int row, int side)> picture;
  std::vector<Prediction> predictions;  // classification: every test row
  std::vector<QueryExample> examples;   // retrieval: a few queries, spread over the classes
  std::optional<NeutrosophicOptions> segmentation;  // set if the features describe segments
};

/// report.html, and each of its figures as figures/NAME.svg with its numbers in figures/NAME.csv.
/// A study also gets methods.md.
Files draw_report(const Result& result, const Evidence& evidence);
Files draw_report(const SweepResult& sweep);

/// The few lines that end a run in the terminal.
std::string summary(const Result& result);
std::string summary(const SweepResult& sweep);

/// The page for `query`: each query beside its results.
std::string draw_contact_sheet(const Evidence& evidence);

}  // namespace chromatex
