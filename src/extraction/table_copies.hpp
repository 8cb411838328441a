#pragma once

#include "store/feature_store.hpp"

namespace chromatex {

/// Whether a feature table's values vary so richly that two equal rows must be one sample twice.
/// With a few coarse columns, different samples are often equal.
bool equal_rows_are_copies(const FeatureStore& table);

}  // namespace chromatex
