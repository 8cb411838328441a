#pragma once

#include <array>
#include <cmath>
#include <optional>
#include <string_view>
#include <vector>

#include "image/source.hpp"

// Masks, from their files' bytes. The stored number decides, whatever colour it is shown in.
namespace chromatex {

/// Which way up a mask without an orientation tag was drawn, for an image that has one.
enum class MaskOrientation { unknown, upright, stored };

struct MaskOptions {
  std::optional<int> value;  // the one value that is inside; unset for all but zero
  MaskOrientation orientation = MaskOrientation::unknown;
  bool operator==(const MaskOptions&) const = default;
};

/// All that must be known of a mask file to check it against an image and the options.
struct MaskFacts {
  int width = 0;  // after its own orientation tag; 0 if there is no mask
  int height = 0;
  bool has_orientation = false;
  bool has_outside = false;  // some pixel is zero, transparent or without data
  bool revised = false;      // version 0.1.0 read it differently
  int value_count = 0;
  std::array<double, 4> values{};  // the first distinct ones
};

/// The facts of a mask that is read by window, from a sample of its values.
MaskFacts inspect_mask(ImageSource& source);

/// Decodes the whole file, and so refuses a damaged one.
MaskFacts inspect_mask(std::string_view file);

/// Whether a mask is a smaller copy of an image's outline, to within a pixel or a hundredth.
bool is_reduced_copy(Size mask, Size image);

/// Refuses a mask that does not fit the image, or whose meaning the options leave open. Returns
/// whether the mask must be turned by the image's orientation tag.
bool check_mask(const MaskFacts& mask, const ImageHeader& image, const MaskOptions& options);

/// Checks a mask, and gives a byte for each pixel of the upright image: 255 inside and 0 outside.
/// The mask of a windowed image may be smaller than that image, and keeps its own size.
std::vector<uint8_t> decode_mask(std::string_view file, const ImageHeader& image,
                                 const MaskOptions& options = {});

/// Whether a mask's number puts its pixel inside. NaN stands for a pixel without a number.
inline bool is_inside(double number, const MaskOptions& options) {
  return options.value ? number == *options.value : number != 0 && !std::isnan(number);
}

}  // namespace chromatex
