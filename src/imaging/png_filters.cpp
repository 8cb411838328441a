#include "imaging/png_filters.hpp"

#include <algorithm>
#include <array>

#include "core/error.hpp"

namespace chromatex {
namespace {

// Whichever of the three is nearest to left + above - corner. In this form it needs no branch, and
// textures would mispredict every second one.
int paeth_predictor(int left, int above, int corner) {
  const int threshold = 3 * corner - above - left;
  const int low = std::min(left, above), high = std::max(left, above);
  const int unless_high = high <= threshold ? low : corner;
  return threshold <= low ? high : unless_high;
}

// Each byte waits for its left neighbour, so that is kept in a register.
template <int PixelBytes, class Predict>
void add_predictions(uint8_t* row, const uint8_t* above, size_t size, Predict predict) {
  std::array<int, PixelBytes> left{}, corner{};
  for (size_t x = 0; x < size; x += PixelBytes) {
#pragma GCC unroll 4
    for (int c = 0; c < PixelBytes; ++c) {
      const int over = above[x + c];
      left[c] = uint8_t(row[x + c] + predict(left[c], over, corner[c]));
      row[x + c] = left[c];
      corner[c] = over;
    }
  }
}

template <int PixelBytes>
void unfilter(int filter, uint8_t* row, const uint8_t* above, size_t size) {
  const auto add = [&](auto predict) { add_predictions<PixelBytes>(row, above, size, predict); };
  switch (filter) {
    case 0:
      return;
    case 1:
      return add([](int left, int, int) { return left; });
    case 2:
      return add_predictions<1>(row, above, size, [](int, int over, int) { return over; });
    case 3:
      return add([](int left, int over, int) { return (left + over) >> 1; });
    case 4:
      return add(
          [](int left, int over, int corner) { return paeth_predictor(left, over, corner); });
    default:
      refuse("the PNG is damaged: a row has an unknown filter");
  }
}

}  // namespace

void unfilter_png_row(int filter, int pixel_bytes, uint8_t* row, const uint8_t* above,
                      size_t size) {
  constexpr std::array by_size{unfilter<1>, unfilter<2>, unfilter<3>, unfilter<4>};
  by_size.at(pixel_bytes - 1)(filter, row, above, size);
}

}  // namespace chromatex
