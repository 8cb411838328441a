#pragma once

#include <compare>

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

  auto operator<=>(const NeutrosophicOptions&) const = default;
};

/// Refuses a bad value, naming its command-line option and the rule.
void validate(const NeutrosophicOptions& options);

}  // namespace chromatex
