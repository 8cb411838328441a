#pragma once

#include <memory>

#include "features/family.hpp"

namespace chromatex {

/// 13 statistics of each of 6 co-occurrence matrices, for each colour space, level count and
/// distance. docs/methods/texture.md defines them.
std::unique_ptr<FeatureFamily> haralick_family();

}  // namespace chromatex
