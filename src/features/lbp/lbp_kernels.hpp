#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

// A block of an image is held as one run of pixels, row after row, so that a neighbour is a fixed
// offset and narrow images fill whole vectors. Bitmaps hold pixel i in bit i % 8 of byte i / 8.
namespace chromatex::lbp {

/// The kernels round every pixel count up to a multiple of this; buffers must have the room.
constexpr size_t pixel_step = 512;

/// The eight neighbours at radius 1 as (dx, dy), clockwise from the top left: bit 0 comes first.
constexpr std::array<std::array<int, 2>, 8> ring = {
    {{-1, -1}, {0, -1}, {1, -1}, {1, 0}, {1, 1}, {0, 1}, {-1, 1}, {-1, 0}}};
using Offsets = std::array<ptrdiff_t, 8>;

/// Counts of the uniform codes. [first][last] is for the code whose ones run round the ring from
/// bit `first` to bit `last`. All ones is [0][7]; no ones is [1][0], which would repeat it.
using RunCounts = std::array<std::array<uint32_t, 8>, 8>;

/// Each channel less 128, since signed bytes compare faster.
void split_channels(const uint8_t* rgb, size_t pixels, const std::array<int8_t*, 3>& channels);

/// The weighted sum of the channels.
void mix_channels(const std::array<int8_t*, 3>& channels, const std::array<int, 3>& weights,
                  size_t pixels, int16_t* plane);

/// Clears the bits of `counted` for pixels that lie outside the mask or have a neighbour there.
void drop_masked(const uint8_t* mask, const Offsets& offsets, size_t pixels, uint8_t* counted);

/// Counts the codes of the pixels that are set in the bitmap `counted`.
RunCounts count_runs(const int8_t* plane, const Offsets& offsets, size_t pixels,
                     const uint8_t* counted);
RunCounts count_runs(const int16_t* plane, const Offsets& offsets, size_t pixels,
                     const uint8_t* counted);

}  // namespace chromatex::lbp
