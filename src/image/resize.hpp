#pragma once

#include "image/image.hpp"

namespace chromatex {

/// Area interpolation: each new pixel is the exact mean of the part of the image that it covers,
/// rounded half up. The mask is left out.
Image resize(const ImageView& image, int width, int height);

/// A change of an image's size, which can be applied to one area of the result at a time.
struct Scaling {
  Size from;
  Size to;

  /// The old pixels that an area of the new image covers.
  Rectangle source_of(const Rectangle& area) const;
  /// That area of the resized image, from the pixels of source_of(area). The mask is left out.
  Image resize(const ImageView& image, const Rectangle& area) const;
  /// Its mask; empty if `image` has none. A pixel stays inside only if all that it averages were,
  /// so that no outside pixel leaves a trace.
  std::vector<uint8_t> resize_mask(const ImageView& image, const Rectangle& area) const;
};

}  // namespace chromatex
