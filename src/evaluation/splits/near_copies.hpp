#pragma once

#include <array>
#include <functional>

#include "core/matrix.hpp"
#include "image/image.hpp"
#include "parallel/communicator.hpp"

// Near copies are turned, flipped, resized, brightened or re-saved versions of one picture.
// docs/methods/evaluation.md explains how they are found.
namespace chromatex {

/// A 32x32 thumbnail of the luminance, stretched to 0..255. It is all zero for an image that is
/// flat, or under 16 pixels on a side.
using Signature = std::array<uint8_t, 1024>;

Signature signature_of(const ImageView& image);

/// For each of `count` pictures, the number of its set of near copies. Threads call `signature`, a
/// few times for some pictures. The ranks share the work. Time and memory grow with `count` alone,
/// whatever the pictures show.
Indices find_near_copies(size_t count, const std::function<Signature(size_t)>& signature,
                         const Communicator& comm = Communicator::solo());

}  // namespace chromatex
