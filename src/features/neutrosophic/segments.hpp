#pragma once

#include <cstdint>

#include "core/aligned.hpp"
#include "features/neutrosophic/transform.hpp"

namespace chromatex {

/// Truth values are summed as whole multiples of 1 / truth_steps, rounded down, so that the order
/// of a sum cannot change it.
constexpr int truth_steps = 1 << 18;

/// k-means on the pixels' colours, started from the means of equal bands of brightness. Returns
/// each pixel's segment, numbered from the darkest centre up. A segment may be empty.
AlignedVector<uint8_t> find_segments(const Truth& truth, int segments);

}  // namespace chromatex
