#pragma once

#include <array>

#include "core/aligned.hpp"
#include "image/image.hpp"

namespace chromatex {

constexpr int most_segments = 64;
constexpr int largest_truth = 2048;  // pixels on a side

/// docs/methods/neutrosophic.md gives the equations.
struct NeutrosophicOptions {
  double alpha = 0.85;      // pixels at least this indeterminate are averaged
  double beta = 0.85;       // pixels at least this indeterminate after that are sharpened
  int window = 5;           // side of the square of the local mean
  double tolerance = 1e-3;  // the rounds end once the entropy moves by less
  int max_rounds = 20;
  int segments = 5;
  int size = 256;         // images are resized to size x size first
  bool transform = true;  // if false, the truth is plain RGB / 255
};

/// Refuses a bad value, naming its command-line option and the rule.
void validate(const NeutrosophicOptions& options);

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
