#include "image/resize.hpp"

#include <algorithm>
#include <cstring>
#include <functional>

#include "core/aligned.hpp"
#include "core/error.hpp"
#include "image/resize_kernels.hpp"

namespace chromatex {
namespace {

// A column's weighted sum, at most 255 times the height, must fit in 31 bits.
constexpr int longest_resizable_side = 1 << 23;

// Lengths are whole numbers in a unit where an old pixel is `to` long and a new one `from` long.
std::vector<resizing::Cover> axis_covers(int64_t from, int64_t to) {
  std::vector<resizing::Cover> covers;
  covers.reserve(to);
  for (int64_t begin = 0; begin < from * to; begin += from) {
    const int64_t end = begin + from;
    const int first = begin / to;
    const int last = (end - 1) / to;
    covers.push_back({first, last, double(std::min(end, (first + 1) * to) - begin),
                      last == first ? 0 : double(end - last * to), double(to)});
  }
  return covers;
}

}  // namespace

Image resize(const ImageView& image, int width, int height) {
  if (std::max(image.width, image.height) > longest_resizable_side) {
    refuse("{}x{} pixels cannot be resized: a side may have at most {}", image.width, image.height,
           longest_resizable_side);
  }
  const std::vector<resizing::Cover> columns = axis_covers(image.width, width);
  const std::vector<resizing::Cover> rows = axis_covers(image.height, height);
  const size_t old_bytes = size_t{3} * image.width;
  const size_t new_bytes = size_t{3} * width;
  AlignedVector<int32_t> sums(old_bytes + resizing::slack);
  AlignedVector<double> scratch(new_bytes + resizing::slack);
  Image resized(width, height);
  for (int y = 0; y < height; ++y) {
    if (y > 0 && rows[y] == rows[y - 1]) {
      std::memcpy(resized.pixel(0, y), resized.pixel(0, y - 1), new_bytes);
    } else if (width == image.width && rows[y].first == rows[y].last) {
      std::memcpy(resized.pixel(0, y), image.row(rows[y].first), new_bytes);
    } else {
      resizing::sum_rows(image.rgb, 3 * image.stride, old_bytes, rows[y], sums.data());
      resizing::average_columns(sums.data(), columns, double(image.width) * image.height,
                                scratch.data(), resized.pixel(0, y));
    }
  }
  return resized;
}

std::vector<uint8_t> shrink_mask(const ImageView& image, int width, int height) {
  if (!image.mask) return {};
  const std::vector<resizing::Cover> columns = axis_covers(image.width, width);
  std::vector<uint8_t> mask, row(image.width);
  for (const resizing::Cover& rows : axis_covers(image.height, height)) {
    std::ranges::fill(row, 255);
    for (int y = rows.first; y <= rows.last; ++y) {
      std::transform(row.begin(), row.end(), image.mask_row(y), row.begin(), std::bit_and());
    }
    for (const resizing::Cover& cover : columns) {
      mask.push_back(*std::min_element(&row[cover.first], &row[cover.last] + 1));
    }
  }
  return mask;
}

}  // namespace chromatex
