#pragma once

#include <array>

#include "core/aligned.hpp"
#include "features/neutrosophic/options.hpp"
#include "image/image.hpp"

namespace chromatex {

/// The truth sets T_R, T_G and T_B of a square image: values in 0..1, row after row. Each plane is
/// padded with zeros to a multiple of 64 values.
struct Truth {
  int size = 0;
  std::array<AlignedVector<float>, 3> planes;

  size_t pixels() const { return size_t(size) * size; }
};

/// Resizes the image and takes it through the alpha-mean and beta-enhancement rounds, whose number
/// it returns. Reuses the memory of `truth`. Refuses an image whose mask leaves a pixel out.
int neutrosophic_transform(const ImageView& image, const NeutrosophicOptions& options,
                           Truth& truth);

}  // namespace chromatex
