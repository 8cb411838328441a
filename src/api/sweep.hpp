#pragma once

#include "api/workspace.hpp"

namespace chromatex {

struct Sweep {
  struct Cell {
    std::vector<std::string> values;  // one for each varied option
    Options options;
  };
  std::vector<std::pair<std::string, std::vector<std::string>>> varied;
  std::vector<Cell> cells;
  bool extract_only = false;
  std::optional<Shard> shard;
};

/// Extracts all cells' features together, runs the cells that are not finished, and ranks them.
void run_sweep(const Context& context, const Sweep& sweep);

}  // namespace chromatex
