#pragma once

#include "features/neutrosophic/transform.hpp"
#include "image/image.hpp"

namespace chromatex {

/// The resized input, T_R, T_G, T_B, T_RGB and the segments, side by side with captions.
Image draw_stages(const ImageView& image, const NeutrosophicOptions& options);

/// The segments alone, options.size pixels square, in colours that run from dark to bright as the
/// segments do and that colour-blind readers can tell apart.
Image draw_segments(const ImageView& image, const NeutrosophicOptions& options);

}  // namespace chromatex
