#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "features/extractor.hpp"

namespace chromatex {

/// lbp/PLANE/rRADIUS/bBIN: the shares of the 58 uniform local binary patterns, and of all others
/// together, on six colour planes at three radii. docs/methods/patterns.md defines them.
std::vector<std::string> lbp_names();

/// `names` is any part of lbp_names(), in any order.
std::unique_ptr<Extractor> make_lbp_extractor(std::span<const std::string> names);

}  // namespace chromatex
