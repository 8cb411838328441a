#pragma once

#include <array>
#include <string_view>

#include "features/haralick/cooccurrence.hpp"

namespace chromatex {

constexpr std::array<std::string_view, 13> haralick_statistic_names{"energy",
                                                                    "contrast",
                                                                    "correlation",
                                                                    "variance",
                                                                    "homogeneity",
                                                                    "sum_average",
                                                                    "sum_variance",
                                                                    "sum_entropy",
                                                                    "entropy",
                                                                    "difference_variance",
                                                                    "difference_entropy",
                                                                    "imc1",
                                                                    "imc2"};

using HaralickStatistics = std::array<float, haralick_statistic_names.size()>;

/// For a matrix that is not all 0. The bits depend on the counts alone: not on the instruction set,
/// nor on how many empty rows and columns the ranges take in.
HaralickStatistics haralick_statistics(const CountMatrix& matrix);

}  // namespace chromatex
