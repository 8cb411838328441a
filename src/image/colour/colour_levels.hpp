#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "image/colour/colour_spaces.hpp"

namespace chromatex {

/// The two components that a chroma or a hue (but h2) is the length or the angle of.
std::array<Component, 2> axes_of(Component polar);

/// For a component that is a sum of R - G and B - G, their weights.
std::optional<std::array<double, 2>> opponent_weights(Component component);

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

  /// The same in double precision, for C1 and for the chromas and hues of opponent axes; it leaves
  /// others alone. Thousands of colours can share one value of these, so a single value that
  /// rounding put across a bin edge would move too many.
  void quantise_precisely(Component component, const uint8_t* rgb, size_t count,
                          uint8_t* plane) const;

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
