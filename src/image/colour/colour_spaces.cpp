#include "image/colour/colour_spaces.hpp"

#include <cmath>
#include <numbers>

#include "core/error.hpp"
#include "core/text.hpp"

namespace chromatex {
namespace {

struct ColourSpace {
  std::string_view name;
  std::array<Component, 3> components;
  std::array<const char*, 3> labels;
};

constexpr std::array<ColourSpace, 28> colour_spaces = [] {
  using enum Component;
  return std::array<ColourSpace, 28>{{
      {"rgb", {red, green, blue}, {"R", "G", "B"}},
      {"nrgb", {red_share, green_share, blue_share}, {"r", "g", "b"}},
      {"xyz", {x, y, z}, {"X", "Y", "Z"}},
      {"nxyz", {x_share, y_share, z_share}, {"x", "y", "z"}},
      {"ac1c2", {a, c1, c2}, {"A", "C1", "C2"}},
      {"bwrgby", {i1, rg, by}, {"bw", "rg", "by"}},
      {"yiq", {luma, i, q}, {"Y'", "I'", "Q'"}},
      {"yuv", {luma, u, v}, {"Y'", "U'", "V'"}},
      {"lab", {l_star, a_star, b_star}, {"L*", "a*", "b*"}},
      {"luv", {l_star, u_star, v_star}, {"L*", "u*", "v*"}},
      {"yxy", {y, x_share, y_share}, {"Y", "x", "y"}},
      {"i1rg", {i1, red_share, green_share}, {"I1", "r", "g"}},
      {"ych1ch2", {i1, ch1, ch2}, {"Y", "Ch1", "Ch2"}},
      {"i1i2i3", {i1, i2, i3}, {"I1", "I2", "I3"}},
      {"ac1c2-polar", {a, c_c1c2, h_c1c2}, {"A", "chroma", "hue"}},
      {"bwrgby-polar", {i1, c_rgby, h_rgby}, {"bw", "chroma", "hue"}},
      {"yiq-polar", {luma, c_iq, h_iq}, {"Y'", "chroma", "hue"}},
      {"yuv-polar", {luma, c_yuv, h_yuv}, {"Y'", "chroma", "hue"}},
      {"lab-polar", {l_star, c_ab, h_ab}, {"L*", "chroma", "hue"}},
      {"luv-polar", {l_star, c_uv, h_uv}, {"L*", "chroma", "hue"}},
      {"ych1ch2-polar", {i1, c_ch, h_ch}, {"Y", "chroma", "hue"}},
      {"i1i2i3-polar", {i1, c_i2i3, h_i2i3}, {"I1", "chroma", "hue"}},
      {"lsh", {l_star, s_uv, h_uv}, {"L*", "saturation", "hue"}},
      {"hsi", {i1, s1, h1}, {"intensity", "saturation", "hue"}},
      {"hsi2", {i1, s2, h1}, {"intensity", "saturation", "hue"}},
      {"hsv", {i4, s3, h2}, {"value", "saturation", "hue"}},
      {"hls", {i5, s4, h2}, {"lightness", "saturation", "hue"}},
      {"ihls", {i6, s5, h1}, {"luminance", "saturation", "hue"}},
  }};
}();

const ColourSpace& colour_space(std::string_view name) {
  for (const ColourSpace& space : colour_spaces) {
    if (space.name == name) return space;
  }
  refuse("'{}' is not a colour space{}", name, suggestion(name, colour_space_names()));
}

}  // namespace

const std::vector<std::string>& colour_space_names() {
  static const std::vector<std::string> names = [] {
    std::vector<std::string> list;
    list.reserve(colour_spaces.size());
    for (const ColourSpace& space : colour_spaces) list.emplace_back(space.name);
    return list;
  }();
  return names;
}

std::array<std::string, 3> component_names(std::string_view space) {
  const auto& labels = colour_space(space).labels;
  return {labels[0], labels[1], labels[2]};
}

std::array<Component, 3> components_of(std::string_view space) {
  return colour_space(space).components;
}

// Searching the cube would slow every start, so these are constants, which a test derives again.
Extremes component_extremes(Component component, Illuminant illuminant) {
  using enum Component;
  const auto within = [](double bound) { return Extremes{-bound, bound}; };
  const auto lit = [&](Extremes d65, Extremes tungsten) {
    return illuminant == Illuminant::d65 ? d65 : tungsten;
  };
  constexpr double log_256 = 8 * std::numbers::ln2;
  constexpr double sine_60 = std::numbers::sqrt3 / 2;
  // clang-format off
  switch (component) {
    case red: case green: case blue: case luma: case i1: case i4: case i5: case i6: case s5:
    case c_ch: return {0, 255};
    case rg: case ch1: return within(255);
    case by: return within(510);
    case i2: case i3: return within(127.5);
    case ch2: return within(255 * sine_60);
    case s2: return {0, std::sqrt(2.0 / 3)};
    case x: return lit({0, 0.950456}, {0, 1.0985});
    case z: return lit({0, 1.088754}, {0, 0.35585});
    case x_share: return lit({0.1500001247, 0.6399998138}, {0.150003563, 0.6400020184});
    case y_share: return lit({0.05999988361, 0.6000001678}, {0.06000142521, 0.6});
    case z_share: return lit({0.03000040344, 0.7899999917}, {0.02999772936, 0.7899950118});
    case a: case c_c1c2: return {0, log_256};
    case c1: return within(log_256 * sine_60);
    case c2: return within(log_256);
    case i: return within(255 * 0.596);
    case q: return within(255 * 0.523);
    case u: return within(255 * 0.436);
    case v: return within(255 * 0.615);
    case l_star: return {0, 100};
    case a_star: return lit({-86.18125751, 98.23515144}, {-96.8169954, 79.21464018});
    case b_star: return lit({-107.8617473, 94.47578178}, {-119.5577508, 54.39920617});
    case u_star: return lit({-83.07742604, 175.0147661}, {-138.4793604, 174.4871464});
    case v_star: return lit({-134.1008292, 107.3923265}, {-80.11415381, 40.39999899});
    case s_uv: return lit({0, 4.046312528}, {0, 4.876791094});
    case c_rgby: return {0, 510};
    case c_iq: return {0, 161.3084127};
    case c_yuv: return {0, 161.2426924};
    case c_ab: return lit({0, 133.8085863}, {0, 126.204604});
    case c_uv: return lit({0, 179.0401876}, {0, 174.491674});
    case c_i2i3: return {0, 142.5493336};
    default: return {0, 1};
  }
  // clang-format on
}

const std::array<std::array<double, 3>, 3>& rgb_to_xyz(Illuminant illuminant) {
  static constexpr std::array<std::array<double, 3>, 3> d65{{{0.412453, 0.357580, 0.180423},
                                                             {0.212671, 0.715160, 0.072169},
                                                             {0.019334, 0.119193, 0.950227}}};
  static constexpr std::array<std::array<double, 3>, 3> tungsten{
      {{0.76102, 0.29538, 0.04210}, {0.39240, 0.59076, 0.01684}, {0.03567, 0.09846, 0.22172}}};
  return illuminant == Illuminant::d65 ? d65 : tungsten;
}

}  // namespace chromatex
