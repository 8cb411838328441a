#pragma once

#include <memory>

#include "features/family.hpp"

namespace chromatex {

/// The shares of the 58 uniform local binary patterns, and of all others together, on six colour
/// planes at three radii. docs/methods/patterns.md defines them.
std::unique_ptr<FeatureFamily> lbp_family();

}  // namespace chromatex
