#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "image/image.hpp"

// A pixel's deviation is window^2 times its difference from the local mean: a whole number where
// the plane holds whole numbers. Deviations are stored tile after tile, with zeros past the image.
namespace chromatex::neutrosophic {

constexpr int tile_width = 16;
constexpr int tile_height = 8;
constexpr int tile_pixels = tile_width * tile_height;
constexpr int widest_window = 63;

/// A part of a plane whose edges are repeated for half a window, and to the end of the last tile.
struct Tile {
  float* values;
  size_t stride;
  int width;  // inside the image
  int height;
};

struct Range {
  float low;
  float high;
};

/// Chooses the pixels where any of three absolute deviations reaches its threshold.
struct PixelChoice {
  std::array<const float*, 3> deviations;
  std::array<float, 3> thresholds;
};

/// Fills a tile's deviations, and returns the range of their absolute values.
Range measure_deviations(const Tile& tile, int window, float* deviations);

/// Replaces each value by the sum over its window, and returns the range of the sums.
Range replace_by_sums(const Tile& tile, int window, const float* deviations);

enum class Revision { alpha_mean, beta_enhancement };

/// Revises the chosen pixels of a tile. Returns the bounds of those that changed, with a width of
/// 0 if none did.
Rectangle revise(const Tile& tile, Revision revision, const PixelChoice& choice, int window,
                 const float* deviations);

/// The least of `lows` and the greatest of `highs`. `count` is a multiple of 16.
Range joint_range(const float* lows, const float* highs, size_t count);

/// The histogram of max((|deviation| - low) * scale) over the channels, cut off at 0 and 255.
std::array<uint32_t, 256> indeterminacy_histogram(const std::array<const float*, 3>& deviations,
                                                  const std::array<float, 3>& lows,
                                                  const std::array<float, 3>& scales, size_t tiles);

/// One row's channels as floats.
void split_row(const uint8_t* rgb, size_t pixels, const std::array<float*, 3>& rows);

}  // namespace chromatex::neutrosophic
