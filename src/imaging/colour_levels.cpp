#include "imaging/colour_levels.hpp"

namespace chromatex {

Quantiser::Quantiser(std::span<const Component> components, int level_count, Illuminant illuminant)
    : levels(level_count) {
  // The first term sends a value on a bin edge up, however it was rounded. The second takes back
  // what rounding to a float in 1..2 adds on average before a floor.
  constexpr double tie = 0x1p-20 - 0x1p-24;
  int plane = 0;
  for (Component component : components) {
    const auto [low, high] = component_extremes(component, illuminant);
    outputs[static_cast<size_t>(component)] = {plane++, static_cast<float>(1 / (high - low)),
                                               static_cast<float>(1 + tie - low / (high - low))};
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
