#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace chromatex {

enum class Illuminant { d65, a };

/// The 28 spaces.
const std::vector<std::string>& colour_space_names();

/// For reports, such as L*, a*, b*. Refuses an unknown space.
std::array<std::string, 3> component_names(std::string_view space);

/// The 59 distinct components of the spaces. Each comes after those that its formula uses.
// clang-format off
enum class Component : uint8_t {
  red, green, blue, rg, by, i1, i2, i3, ch1, ch2,
  red_share, green_share, blue_share,
  i4, s5, i5, i6, s1, s2, s3, s4,
  x, y, z, x_share, y_share, z_share,
  a, c1, c2,
  luma, i, q, u, v,
  l_star, a_star, b_star, s_uv, u_star, v_star,
  c_c1c2, c_rgby, c_iq, c_yuv, c_ab, c_uv, c_ch, c_i2i3,
  h_c1c2, h_rgby, h_iq, h_yuv, h_ab, h_uv, h_ch, h_i2i3, h1, h2,
};
// clang-format on
constexpr size_t component_count = static_cast<size_t>(Component::h2) + 1;

constexpr bool is_angle(Component component) { return component >= Component::h_c1c2; }

/// Refuses an unknown space.
std::array<Component, 3> components_of(std::string_view space);

struct Extremes {
  double low = 0;
  double high = 1;
};

/// Over the whole RGB cube, on the scale 0..255. Angles are in turns.
Extremes component_extremes(Component component, Illuminant illuminant);

/// Rows X, Y and Z, for R, G and B in 0..1: sRGB primaries, with white at the illuminant's.
const std::array<std::array<double, 3>, 3>& rgb_to_xyz(Illuminant illuminant);

}  // namespace chromatex
