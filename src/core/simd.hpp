#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace chromatex {

/// The instruction sets that this binary holds and this CPU runs, best first, such as "avx2".
std::vector<std::string> simd_targets();

/// Makes all kernels use `target`, one of simd_targets(). Call it while no kernel runs.
void use_simd_target(std::string_view target);

}  // namespace chromatex
