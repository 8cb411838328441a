#pragma once

#include <cstddef>
#include <string>

#include "parallel/communicator.hpp"

namespace chromatex {

/// What this invocation did, beside the stages' own costs.
struct Timing {
  size_t extracted = 0;  // images
  double saving = 0;     // seconds in commits and checkpoints

  /// timing.json, as rank 0 saw the job. It ends the stages' account.
  std::string finish(const Communicator& comm) const;
};

}  // namespace chromatex
