#pragma once

#include <cstdint>
#include <string>

#include "image/image.hpp"

// Generated images for the demo, the tests and the benchmarks. Each is a function of its arguments
// alone. `label` is the class, from 0 up without limit; `index` numbers the images of a class.
namespace chromatex {

/// Readable, distinct for each label, and fit to name a folder.
std::string texture_class_name(int label);
std::string scene_class_name(int label);

/// A side x side tile. Classes overlap in mean colour, and differ in grain, direction and the way
/// that the channels vary together. Lighting and noise change from image to image.
Image synthetic_texture(int label, int index, int side, uint64_t seed);

/// A 192 x 128 landscape with a random layout.
Image synthetic_scene(int label, int index, uint64_t seed);

}  // namespace chromatex
