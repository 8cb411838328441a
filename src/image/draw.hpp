#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "image/image.hpp"

namespace chromatex {

/// RGB colours from dark to light along viridis, which colour-blind readers can tell apart.
std::vector<std::array<uint8_t, 3>> viridis_colours(int count);

struct CaptionedImage {
  std::string caption;
  Image image;
};

/// The images in a row on white, each resized to `side` pixels square, above its caption.
Image draw_captioned_row(std::span<const CaptionedImage> panels, int side);

}  // namespace chromatex
