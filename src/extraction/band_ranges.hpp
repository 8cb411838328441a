#pragma once

#include "extraction/row_plan.hpp"

namespace chromatex {

/// Completes a preparation's bands, so that they fill their last triple, and gives each a range.
/// Images that are all grey or colour need neither, unless the options ask for them.
///
/// Without --range, a band's range is its 0.5th to 99.5th percentile over a sample of the images
/// that are not marked for testing. It is kept beside the store, and is used again as long as those
/// images remain, so that adding images changes no stored row.
Preparation choose_bands(const Context& context, const Input& input, Preparation preparation);

}  // namespace chromatex
