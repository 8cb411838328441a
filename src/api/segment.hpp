#pragma once

#include "api/options.hpp"

namespace chromatex {

/// Draws the neutrosophic stages of the image `options.data` into the PNG file `options.out`.
void segment(const Options& options);

}  // namespace chromatex
