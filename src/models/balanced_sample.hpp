#pragma once

#include <span>

#include "core/matrix.hpp"
#include "core/random.hpp"

namespace chromatex {

/// At most `count` positions, ascending, drawn evenly over the classes, and within each class
/// evenly over its groups.
Indices balanced_sample(std::span<const int> labels, std::span<const int> groups, size_t count,
                        RandomStream random);

}  // namespace chromatex
