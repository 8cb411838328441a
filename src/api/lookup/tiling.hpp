#pragma once

#include "api/lookup/lookup.hpp"
#include "extraction/row_plan.hpp"

namespace chromatex {

inline bool is_slide_or_scene(const ImageHeader& header) {
  return header.kind != ImageKind::picture || header.windowed;
}

/// Sets the tiles that `predict` cuts: those asked for, or else the model's. A model of loose tiles
/// of one size maps slides and scenes with tiles of that size, and each is shrunk as those were.
void choose_tiling(Preparation& preparation, const PredictOptions& options, const Model& model,
                   const Input& input);

}  // namespace chromatex
