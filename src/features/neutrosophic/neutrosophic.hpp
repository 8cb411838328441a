#pragma once

#include <memory>

#include "features/family.hpp"

namespace chromatex {

/// Dominant colours, statistics and histograms of each segment of the neutrosophic image, and Haar
/// features of the whole. docs/methods/neutrosophic.md defines them.
std::unique_ptr<FeatureFamily> neutrosophic_family();

}  // namespace chromatex
