#pragma once

#include <span>
#include <string>

#include "core/matrix.hpp"

namespace chromatex {

/// Where each of `names` stands among a family's `known` names. Refuses one that is not there.
Indices name_positions(std::span<const std::string> names, std::span<const std::string> known);

}  // namespace chromatex
