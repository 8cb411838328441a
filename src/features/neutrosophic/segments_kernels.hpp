#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "features/neutrosophic/transform.hpp"

// Arrays with an element for each pixel are as long as the padded planes of the Truth.
namespace chromatex::kmeans {

/// The pixel count and the channels' sums, in steps of 1 / truth_steps.
struct Moments {
  int64_t count = 0;
  std::array<int64_t, 3> sums{};
};

/// A pixel's squared distance from a centre, less that from centre 0, is weights . pixel + bias.
struct Discriminant {
  std::array<float, 3> weights;
  float bias;
};

/// Adds each pixel to the moments of its label, unless it is padding.
void add_moments(const Truth& truth, const uint8_t* labels, std::span<Moments> moments);

/// Gives each pixel to the nearest centre, the first of equals, and moves it between `moments`.
/// `discriminants` are those of centres 1 and up.
void reassign(const Truth& truth, std::span<const Discriminant> discriminants, uint8_t* labels,
              std::span<Moments> moments);

}  // namespace chromatex::kmeans
