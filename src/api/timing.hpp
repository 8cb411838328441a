#pragma once

#include <string>

#include "extraction/fill_store.hpp"
#include "parallel/context.hpp"

namespace chromatex {

/// What one invocation did, beside the stages' own costs.
struct Timing {
  size_t memory = 0;    // the budget of each rank
  double forecast = 0;  // seconds; 0 if nothing was left to extract
  FillCount filled;
  double saving = 0;  // seconds in checkpoints

  /// The text of timing.json, on rank 0. All ranks call it, and it resets their stage costs.
  std::string finish(const Context& context) const;
};

}  // namespace chromatex
