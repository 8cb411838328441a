#pragma once

#include <memory>

#include "features/family.hpp"

namespace chromatex {

/// The square roots of the second moments of local gradient and colour patterns, at fine and at
/// coarse scales. docs/methods/gradients.md defines them.
std::unique_ptr<FeatureFamily> gradients_family();

}  // namespace chromatex
