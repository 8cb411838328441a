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
// The covers are those of `count` new pixels from `start`, and count from the first old pixel used.
std::vector<resizing::Cover> axis_covers(int64_t from, int64_t to, int start, int count) {
  std::vector<resizing::Cover> covers;
  covers.reserve(count);
  const int origin = start * from / to;
  for (int64_t begin = start * from; begin < (start + count) * from; begin += from) {
    const int64_t end = begin + from;
    const int first = begin / to;
    const int last = (end - 1) / to;
    covers.push_back({first - origin, last - origin,
                      double(std::min(end, (first + 1) * to) - begin),
                      last == first ? 0 : double(end - last * to), double(to)});
  }
  return covers;
}

}  // namespace

Image resize(const ImageView& image, int width, int height) {
  return Scaling{{image.width, image.height}, {width, height}}.resize(image, {0, 0, width, height});
}

Rectangle Scaling::source_of(const Rectangle& area) const {
  const int left = int64_t{area.x} * from.width / to.width;
  const int top = int64_t{area.y} * from.height / to.height;
  const int right = (int64_t{area.x + area.width} * from.width - 1) / to.width;
  const int bottom = (int64_t{area.y + area.height} * from.height - 1) / to.height;
  return {left, top, right - left + 1, bottom - top + 1};
}

Image Scaling::resize(const ImageView& image, const Rectangle& area) const {
  if (std::max(from.width, from.height) > longest_resizable_side) {
    refuse("{}x{} pixels cannot be resized: a side may have at most {}", from.width, from.height,
           longest_resizable_side);
  }
  const auto [width, height] = area.size();
  const std::vector<resizing::Cover> columns = axis_covers(from.width, to.width, area.x, width);
  const std::vector<resizing::Cover> rows = axis_covers(from.height, to.height, area.y, height);
  const size_t old_bytes = size_t{3} * image.width;
  const size_t new_bytes = size_t{3} * width;
  AlignedVector<int32_t> sums(old_bytes + resizing::slack);
  AlignedVector<double> scratch(new_bytes + resizing::slack);
  Image resized(width, height);
  for (int y = 0; y < height; ++y) {
    if (y > 0 && rows[y] == rows[y - 1]) {
      std::memcpy(resized.pixel(0, y), resized.pixel(0, y - 1), new_bytes);
    } else if (to.width == from.width && rows[y].first == rows[y].last) {
      std::memcpy(resized.pixel(0, y), image.row(rows[y].first), new_bytes);
    } else {
      resizing::sum_rows(image.rgb, 3 * image.stride, old_bytes, rows[y], sums.data());
      resizing::average_columns(sums.data(), columns, double(from.pixels()), scratch.data(),
                                resized.pixel(0, y));
    }
  }
  return resized;
}

std::vector<uint8_t> Scaling::resize_mask(const ImageView& image, const Rectangle& area) const {
  if (!image.mask) return {};
  const std::vector<resizing::Cover> columns =
      axis_covers(from.width, to.width, area.x, area.width);
  std::vector<uint8_t> mask, row(image.width);
  for (const resizing::Cover& rows : axis_covers(from.height, to.height, area.y, area.height)) {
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
