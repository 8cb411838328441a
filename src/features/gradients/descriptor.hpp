// The layout of a descriptor, and its change of basis into even and odd parts under mirroring.
#pragma once

#include <array>
#include <cstddef>
#include <numbers>

namespace chromatex::gradients {

constexpr int directions = 8;
/// Cell 0 of a 3x3 block is the centre, and cell 1 + k lies at k * 45 degrees, with y down.
constexpr int cells = 9;

/// A descriptor holds 9 cells for each direction, 9 for each colour plane, and 7 values of the
/// whole block.
constexpr int first_colour = directions * cells;
constexpr int first_whole = first_colour + 3 * cells;
constexpr int descriptor_size = first_whole + 7;

/// The value that takes the place of `value` in the mirror image.
constexpr int mirrored(int value) {
  if (value >= first_whole) return value;
  const int plane = value / cells;
  const int cell = value % cells;
  return (plane < directions ? (directions - plane) % directions : plane) * cells +
         (cell <= 1 ? cell : 10 - cell);
}

// Mirroring keeps 22 values and swaps 42 pairs (a, b). The kept values and the sums a + b are the
// even coordinates, and the differences a - b the odd ones. Averaging with the mirror image cancels
// all products of an even with an odd coordinate, which leaves two smaller matrices.
constexpr size_t even_size = 64;
constexpr size_t odd_size = 42;

/// For each value, its position among the even coordinates and, if it is one of a pair, the odd.
struct Coordinate {
  int even = 0;
  int odd = -1;
};

constexpr auto coordinates = [] {
  std::array<Coordinate, descriptor_size> all;
  int even = 0;
  int odd = 0;
  for (int value = 0; value < descriptor_size; ++value) {
    const int other = mirrored(value);
    all[value] = other < value ? all[other] : Coordinate{even++, other > value ? odd++ : -1};
  }
  return all;
}();

/// Coordinates are rounded to integers of at most this size, so that their sums are exact.
constexpr int largest_integer = 2880;

/// The integers to one unit of a value, from the largest size that its coordinates can have.
constexpr double steps_per_unit(int value) {
  constexpr std::array whole = {0.6, 255 / 400.0, 127.5 / 60, 127.5 / 40, 8.5, 8.5, 0.2};
  if (value >= first_whole) return largest_integer / whole[value - first_whole];
  // The gradients have a length of at most 1, and the colour layout of at most 0.6.
  return largest_integer / (std::numbers::sqrt2 * (value < first_colour ? 1 : 0.6));
}

}  // namespace chromatex::gradients
