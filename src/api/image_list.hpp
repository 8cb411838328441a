#pragma once

#include "api/options.hpp"
#include "extraction/row_plan.hpp"

// Features for a caller in the same process, with no output folder. These run on one rank.
namespace chromatex {

/// Files and arrays, in the caller's order.
struct ImageList {
  std::vector<Sample> samples;
  PixelArrays arrays;

  /// Null unless the list is a single array.
  const PixelArray* only_array() const;
};

Input read_image_list(const Context& context, const ImageList& images);

/// `preparation` with the bit depth, the bands and the ranges that these images call for.
Preparation fit_preparation(const Context& context, const ImageList& images,
                            const Preparation& preparation);

/// The columns under these options. Refuses options whose columns depend on the images.
std::vector<std::string> feature_names(const Options& options);

struct FeatureRows {
  Matrix<float> values;
  /// For each row: its position in the list, and then the x, y, width and height of its area.
  Indices places;
};

/// The values that `extract` would store. Refuses bad images, unless they are to be skipped.
FeatureRows extract_features(const Context& context, const ImageList& images,
                             const Options& options);

}  // namespace chromatex
