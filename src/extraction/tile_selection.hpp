#pragma once

#include "extraction/row_plan.hpp"

namespace chromatex {

/// Finds, on all ranks, the tiles that are at least half inside their masks, or half tissue. The
/// answers are cached. An image that needs no such search, or that turns out bad, is not in the
/// result.
TileSelection select_tiles(const Context& context, const Input& input,
                           const Preparation& preparation);

}  // namespace chromatex
