#pragma once

#include "api/workspace.hpp"
#include "report/results.hpp"

namespace chromatex {

struct SweepOptions {
  /// One combination of the varied options.
  struct Cell {
    std::vector<std::string> values;  // one for each varied option
    Options options;
  };
  std::vector<std::pair<std::string, std::vector<std::string>>> varied;
  std::vector<Cell> cells;
  bool extract_only = false;
  std::optional<Shard> shard;
};

struct SweepSummary {
  /// The best by validation come first. There are none after a shard, `extract_only` or a dry run.
  std::vector<SweepCell> cells;
  /// A few lines for the user.
  std::string text;
};

/// Extracts all cells' features together, runs the cells that are not finished, and ranks them.
/// All ranks call it, and rank 0 gets the summary.
SweepSummary run_sweep(const Context& context, const SweepOptions& sweep);

}  // namespace chromatex
