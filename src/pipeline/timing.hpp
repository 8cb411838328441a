#pragma once

#include <cstddef>

namespace chromatex {

/// Seconds that this invocation spent, as rank 0 saw them.
struct Timing {
  double extract = 0;
  double select = 0;
  double evaluate = 0;
  double report = 0;     // a part of `evaluate`
  double saving = 0;     // commits and checkpoints, a part of the others
  size_t extracted = 0;  // images
};

}  // namespace chromatex
