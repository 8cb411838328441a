#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace chromatex::synthetic {

/// A well-mixed function of its argument: random values that need no table, however large the
/// image.
inline uint32_t scramble(uint32_t bits) {
  bits = (bits ^ bits >> 16) * 0x7feb352dU;
  return (bits ^ bits >> 15) * 0x846ca68bU;
}

/// The random value, in -1..1, of a point of the integer lattice.
inline float lattice_value(uint32_t key, uint32_t x, uint32_t y) {
  return float(int32_t(scramble(key + x * 0x9e3779b1U + y * 0x85ebca77U))) * 0x1p-31F;
}

inline int32_t floor_of(float value) {
  const auto whole = static_cast<int32_t>(value);
  return whole - int(value < float(whole));
}

/// Value noise: the lattice values, smoothly interpolated.
inline float value_noise(uint32_t key, float x, float y) {
  const int32_t column = floor_of(x);
  const int32_t row = floor_of(y);
  const auto blend = [](float from, float to, float t) {
    return from + (to - from) * (t * t * (3 - 2 * t));
  };
  const auto along = [&](int32_t line) {
    return blend(lattice_value(key, column, line), lattice_value(key, column + 1, line),
                 x - float(column));
  };
  return blend(along(row), along(row + 1), y - float(row));
}

/// Much like a cosine of period 1, but quicker, and the same under every C library.
inline float wave(float phase) {
  const float t = 2 * std::abs(phase - float(floor_of(phase)) - 0.5F);
  return 2 * t * t * (3 - 2 * t) - 1;
}

inline uint8_t to_byte(float level) { return std::clamp(static_cast<int>(level), 0, 255); }

}  // namespace chromatex::synthetic
