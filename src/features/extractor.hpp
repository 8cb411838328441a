#pragma once

#include <span>

#include "image/image.hpp"

namespace chromatex {

/// Computes a fixed list of named features, and only the work that they need. A value depends on
/// the image and the name alone: not on the rest of the list, the threads or the instruction set.
class Extractor {
 public:
  virtual ~Extractor() = default;

  /// Fills `values` with finite numbers, in the order of the names. Threads may call this together.
  /// Throws an Error with Status::bad_input, and the cause alone, for an image that it cannot
  /// describe.
  virtual void extract(const ImageView& image, std::span<float> values) const = 0;
};

}  // namespace chromatex
