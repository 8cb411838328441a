#pragma once

#include <cstdint>

#include "core/files.hpp"
#include "parallel/context.hpp"

namespace chromatex {

struct GeneratedSet {
  int classes = 0;
  int images = 0;  // in each class
  int side = 0;    // of a texture; 0 for scenes
  uint64_t seed = 1;
};

/// Writes class folders of generated PNG files.
void generate_images(const Context& context, const fs::path& folder, const GeneratedSet& set);

}  // namespace chromatex
