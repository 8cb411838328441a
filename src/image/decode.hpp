#pragma once

#include <string_view>

#include "image/image.hpp"

// These functions take a file's bytes. For a bad image they throw an Error with Status::bad_input
// whose message is the cause alone; the caller adds the path.
namespace chromatex {

struct ImageHeader {
  int width = 0;  // as the user sees it, after any rotation
  int height = 0;
  bool sixteen_bit = false;
};

/// Decodes no pixels. Refuses an image past the pixel limit.
ImageHeader read_header(std::string_view file);

/// Transparent pixels go outside the mask. 16-bit values are scaled so that 2^bit_depth - 1 gives
/// 255; a larger value makes a bad image. 0 stands for 16. 8-bit files ignore `bit_depth`.
Image decode(std::string_view file, int bit_depth = 0);

/// Leaves inside only what is also non-zero in the mask file, which must have the image's size.
/// Here as in decode(), pixels outside turn black, and the mask stays empty if there are none.
void apply_mask(Image& image, std::string_view mask_file);

/// What a 16-bit file's values say about its depth.
enum class DepthEvidence {
  none,  // 8 bits, or only multiples of 257
  dark,  // all under 16384: a dark picture, or fewer bits than the file claims
  full,
};
DepthEvidence depth_evidence(std::string_view file);

}  // namespace chromatex
