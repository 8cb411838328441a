#pragma once

#include <span>

namespace chromatex {

/// Replaces each squared distance d by the kernel value 2 exp(-0.075 d), to about 1e-7. It gives
/// the same bits on every CPU, which a library's exp() does not promise.
void apply_gaussian_kernel(std::span<double> squared_distances);

}  // namespace chromatex
