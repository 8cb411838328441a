#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "imaging/colour_spaces.hpp"

namespace chromatex {

/// Turns RGB pixels into one plane of levels for each of some components. A component scaled to u
/// in 0..1 by its extremes has the level floor(levels (u + 2^-20)); angles wrap and the rest clip.
/// Levels are the same on every instruction set, and they nest: where n divides m, the level among
/// n is the level among m, divided by m / n.
struct Quantiser {
  /// Pixels go through in multiples of this.
  static constexpr size_t batch = 64;

  /// `components` are distinct, and `level_count` is 2..256.
  Quantiser(std::span<const Component> components, int level_count, Illuminant illuminant);

  /// Writes the levels of the k-th component to planes[k * stride + 0 .. count - 1].
  void quantise(const uint8_t* rgb, size_t count, uint8_t* planes, size_t stride) const;

  struct Output {
    int plane = -1;  // none
    float scale = 0;
    float offset = 0;  // value * scale + offset = 1 + u + 2^-20
  };
  using Weights = std::array<float, 3>;  // of R, G and B

  int levels;
  std::array<Output, component_count> outputs{};
  std::array<Weights, 3> xyz{};
  std::array<float, 3> per_white{};  // 1 / Xn, 1 / Yn, 1 / Zn
  Weights uv_divisor{};              // D = X + 15 Y + 3 Z
  std::array<Weights, 2> uv{};       // 13 D (u' - u'n), 13 D (v' - v'n)
};

}  // namespace chromatex
