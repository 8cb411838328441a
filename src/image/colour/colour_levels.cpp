#include "image/colour/colour_levels.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace chromatex {
namespace {

/// Sends a value on a bin edge up, however it was rounded.
constexpr double tie = 0x1p-20;
constexpr double sine_of_60 = std::numbers::sqrt3 / 2;

/// For C1, and for a chroma or hue of two opponent axes. A hue is 1 turn too large.
std::optional<double> precise_value(Component component, int red, int green, int blue) {
  if (component == Component::c1) return sine_of_60 * std::log((red + 1.0) / (green + 1.0));
  const auto first = opponent_weights(axes_of(component)[0]);
  const auto second = opponent_weights(axes_of(component)[1]);
  if (!first || !second) return std::nullopt;
  const double p = (*first)[0] * (red - green) + (*first)[1] * (blue - green);
  const double q = (*second)[0] * (red - green) + (*second)[1] * (blue - green);
  if (!is_angle(component)) return std::sqrt(p * p + q * q);
  return 1 + std::atan2(component == Component::h1 ? -q : q, p) / (2 * std::numbers::pi);
}

}  // namespace

std::array<Component, 2> axes_of(Component polar) {
  using enum Component;
  // clang-format off
  switch (polar) {
    case c_c1c2: case h_c1c2: return {c1, c2};
    case c_rgby: case h_rgby: return {rg, by};
    case c_iq: case h_iq: return {i, q};
    case c_yuv: case h_yuv: return {u, v};
    case c_ab: case h_ab: return {a_star, b_star};
    case c_ch: case h_ch: case h1: return {ch1, ch2};
    case c_i2i3: case h_i2i3: return {i2, i3};
    default: return {u_star, v_star};
  }
  // clang-format on
}

std::optional<std::array<double, 2>> opponent_weights(Component component) {
  using enum Component;
  // clang-format off
  switch (component) {
    case rg: return {{1, 0}};
    case by: return {{-1, 2}};
    case i2: return {{0.5, -0.5}};
    case i3: return {{-0.25, -0.25}};
    case ch1: return {{1, -0.5}};
    case ch2: return {{0, sine_of_60}};
    case i: return {{0.596, -0.321}};
    case q: return {{0.212, 0.311}};
    case u: return {{-0.147, 0.436}};
    case v: return {{0.615, -0.1}};
    default: return std::nullopt;
  }
  // clang-format on
}

void Quantiser::quantise_precisely(Component component, const uint8_t* rgb, size_t count,
                                   uint8_t* plane) const {
  const auto [low, high] = component_extremes(component, Illuminant::d65);
  for (size_t at = 0; at < count; ++at, rgb += 3) {
    const std::optional<double> value = precise_value(component, rgb[0], rgb[1], rgb[2]);
    if (!value) return;
    const auto level = static_cast<int>(levels * ((*value - low) / (high - low) + tie));
    plane[at] = is_angle(component) ? level % levels : std::min(level, levels - 1);
  }
}

Quantiser::Quantiser(std::span<const Component> components, int level_count, Illuminant illuminant)
    : levels(level_count) {
  int plane = 0;
  for (Component component : components) {
    const auto [low, high] = component_extremes(component, illuminant);
    // Before a floor, rounding to a float in 1..2 adds 2^-24 on average.
    outputs[static_cast<size_t>(component)] = {
        plane++, static_cast<float>(1 / (high - low)),
        static_cast<float>(1 + tie - 0x1p-24 - low / (high - low))};
  }

  const auto& matrix = rgb_to_xyz(illuminant);
  std::array<double, 3> white{};
  for (size_t row = 0; row < 3; ++row) {
    white[row] = matrix[row][0] + matrix[row][1] + matrix[row][2];
    per_white[row] = static_cast<float>(1 / white[row]);
  }
  const double white_divisor = white[0] + 15 * white[1] + 3 * white[2];
  for (size_t channel = 0; channel < 3; ++channel) {
    const double divisor = matrix[0][channel] + 15 * matrix[1][channel] + 3 * matrix[2][channel];
    uv_divisor[channel] = static_cast<float>(divisor);
    for (size_t row = 0; row < 3; ++row) {
      xyz[row][channel] = static_cast<float>(matrix[row][channel] / 255);
    }
    // u' = 4 X / D and v' = 9 Y / D.
    for (size_t row = 0; row < 2; ++row) {
      const double excess = matrix[row][channel] - white[row] * divisor / white_divisor;
      uv[row][channel] = static_cast<float>(13 * (row == 0 ? 4 : 9) * excess);
    }
  }
}

}  // namespace chromatex
