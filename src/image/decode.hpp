#pragma once

#include <string_view>

#include "image/source.hpp"

// Decoding of the formats that are read whole, from a file's bytes. For a bad image these functions
// throw an Error with Status::bad_input whose message is only the cause; the caller adds the path.
namespace chromatex {

/// Decodes no pixels. Refuses an image past the pixel limit.
ImageHeader read_header(std::string_view file);

/// Transparent and no-data pixels go outside the mask. 16-bit values are scaled so that
/// 2^bit_depth - 1 gives 255; a larger value makes a bad image. A `bit_depth` of 0 means 16, and
/// 8-bit files ignore it.
Image decode(std::string_view file, int bit_depth = 0);

/// The values of a 16-bit grey or colour image, as ImageSource::read_values() gives them.
std::vector<float> decode_values(std::string_view file, std::span<const int> bands);

DepthEvidence depth_evidence(std::string_view file);

}  // namespace chromatex
