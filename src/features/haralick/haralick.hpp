#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "features/extractor.hpp"
#include "image/colour/colour_spaces.hpp"

namespace chromatex {

/// The 13 features of each of a space's 6 matrices, such as "haralick/lab/n16/d1/c1c2/entropy".
/// Refuses an unknown space, levels outside 2..256 and a distance under 1.
std::vector<std::string> haralick_names(std::string_view space, int levels, int distance);

/// For any list of such names. Refuses a malformed one.
std::unique_ptr<Extractor> make_haralick_extractor(std::span<const std::string> names,
                                                   Illuminant illuminant);

}  // namespace chromatex
