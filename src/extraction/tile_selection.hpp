#pragma once

#include "extraction/row_plan.hpp"

namespace chromatex {

/// Finds, on all ranks, the tiles that annotations label, and those that are at least half inside
/// their masks, or half tissue. The latter are cached. An image that needs no such search is not in
/// the result.
TileSelection select_tiles(const Context& context, const Input& input,
                           const Preparation& preparation);

}  // namespace chromatex
