#pragma once

#include <cstddef>

#include "parallel/communicator.hpp"
#include "parallel/progress.hpp"

namespace chromatex {

/// Where a job runs and what it may use. Every stage takes one from its caller.
struct Context {
  Communicator comm;
  Progress& progress;
  /// The bytes that this rank may hold. Every stage sizes its blocks and its concurrency by it.
  size_t memory = size_t{2} << 30;
};

}  // namespace chromatex
