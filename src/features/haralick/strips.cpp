#include "features/haralick/strips.hpp"

#include <algorithm>
#include <cstring>

#include "core/aligned.hpp"

namespace chromatex {
namespace {

// The narrower a band, the squarer its strips and the fewer levels each holds.
constexpr size_t widest_band = 160;
constexpr size_t tallest_band = 512;
constexpr size_t farthest_reach = CooccurrenceCounter::near;
static_assert(farthest_reach * (widest_band + 3 * farthest_reach + 1) <= Strip::longest_halo);
constexpr auto strip_batch = static_cast<ptrdiff_t>(Quantiser::batch);

size_t parts_of(size_t total, size_t part) { return (total + part - 1) / part; }
ptrdiff_t whole_batches(ptrdiff_t count) {
  return (count + strip_batch - 1) / strip_batch * strip_batch;
}

/// 0, step, 2 step, ..., a gap, 1, 1 + step, ...: in this order, pixels a step apart are adjacent.
std::vector<int> interleaved_axis(int size, int step) {
  std::vector<int> axis;
  if (step == 1) return axis;
  axis.reserve(size_t(size) + step);
  for (int first = 0; first < step; ++first) {
    for (int at = first; at < size; at += step) axis.push_back(at);
    axis.push_back(-1);
  }
  return axis;
}

/// The mean of a few pixels. Its levels occur in most strips, so implying them saves the most.
std::array<uint8_t, 3> typical_colour(const ImageView& image) {
  constexpr int grid = 8;
  std::array<int, 3> sum{};
  int count = 0;
  for (int64_t sample = 0; sample < grid * grid; ++sample) {
    const auto x = (2 * (sample % grid) + 1) * image.width / (2 * grid);
    const auto y = static_cast<int>((2 * (sample / grid) + 1) * image.height / (2 * grid));
    if (image.mask != nullptr && image.mask_row(y)[x] == 0) continue;
    for (int channel = 0; channel < 3; ++channel) sum[channel] += image.row(y)[3 * x + channel];
    ++count;
  }
  count = std::max(count, 1);
  return {uint8_t(sum[0] / count), uint8_t(sum[1] / count), uint8_t(sum[2] / count)};
}

}  // namespace

/// An area, laid out row after row. Position 0 is in its first row, at the column `left`.
struct StripCutter::Window {
  Rectangle centres;
  int left;   // the columns that are copied: the centres' and their neighbours'
  int right;  // one past the last
  ptrdiff_t row;
};

StripCutter::StripCutter(const ImageView& image, const Quantiser& quantiser, size_t plane_count,
                         int reach, int step)
    : image_(image),
      quantiser_(quantiser),
      plane_count_(plane_count),
      reach_(reach),
      columns_(interleaved_axis(image.width, step)),
      rows_(interleaved_axis(image.height, step)),
      width_(step == 1 ? image.width : static_cast<int>(columns_.size())),
      height_(step == 1 ? image.height : static_cast<int>(rows_.size())),
      band_columns_(parts_of(width_, widest_band)),
      band_rows_(parts_of(height_, tallest_band)) {
  const std::array<uint8_t, 3> colour = typical_colour(image);
  for (size_t at = 0; at < typical_.size(); ++at) typical_[at] = colour[at % 3];
  alignas(strip_batch) std::array<uint8_t, component_count * strip_batch> levels;
  quantiser.quantise(typical_.data(), strip_batch, levels.data(), strip_batch);
  for (size_t plane = 0; plane < plane_count; ++plane)
    implied_[plane] = levels[plane * strip_batch];
}

/// Pixels outside the mask keep the typical colour.
void StripCutter::copy_pixels(int x, int y, size_t count, uint8_t* rgb, uint8_t* inside) const {
  if (!rows_.empty()) y = rows_[y];
  if (y < 0) return;
  const uint8_t* source = image_.row(y);
  const uint8_t* mask = image_.mask != nullptr ? image_.mask_row(y) : nullptr;
  if (columns_.empty() && (mask == nullptr || std::memchr(mask + x, 0, count) == nullptr)) {
    std::memcpy(rgb, source + 3 * size_t(x), 3 * count);
    std::memset(inside, 1, count);
    return;
  }
  for (size_t at = 0; at < count; ++at) {
    const ptrdiff_t column = columns_.empty() ? ptrdiff_t(x + at) : columns_[x + at];
    if (column < 0) continue;
    inside[at] = mask == nullptr || mask[column] != 0 ? 1 : 0;
    const std::array choices{typical_.data(), source + 3 * column};  // a branch would mispredict
    std::memcpy(rgb + 3 * at, choices[inside[at]], 3);
  }
}

void StripCutter::gather(const Window& window, ptrdiff_t begin, ptrdiff_t end, uint8_t* rgb,
                         uint8_t* inside, uint8_t* centres) const {
  for (ptrdiff_t at = 0; at < end - begin; at += strip_batch) {
    std::memcpy(rgb + 3 * at, typical_.data(), typical_.size());
  }
  std::memset(inside, 0, end - begin);
  std::memset(centres, 0, end - begin);
  const Rectangle& area = window.centres;
  const auto first_row = static_cast<int>(area.y + begin / window.row - 1);
  for (int y = std::max(first_row, 0); y < height_; ++y) {
    // Where column 0 of this row would lie in the buffers.
    const ptrdiff_t origin = (y - area.y) * window.row - window.left - begin;
    const ptrdiff_t from = std::max<ptrdiff_t>(origin + window.left, 0);
    const ptrdiff_t to = std::min(origin + window.right, end - begin);
    if (from >= end - begin) break;
    if (from >= to) continue;
    copy_pixels(static_cast<int>(from - origin), y, to - from, rgb + 3 * from, inside + from);
    if (y < area.y || y >= area.y + area.height) continue;
    const ptrdiff_t last = std::min(to, origin + area.x + area.width);
    for (ptrdiff_t at = std::max(from, origin + area.x); at < last; ++at) centres[at] = -inside[at];
  }
}

void StripCutter::cut(size_t area, const std::function<void(const Strip&)>& visit) const {
  const auto edge = [](size_t index, size_t parts, int size) { return int(index * size / parts); };
  const int x = edge(area % band_columns_, band_columns_, width_);
  const int y = edge(area / band_columns_, band_rows_, height_);
  const int x_end = edge(area % band_columns_ + 1, band_columns_, width_);
  const int y_end = edge(area / band_columns_ + 1, band_rows_, height_);
  const int left = std::max(x - reach_, 0);
  const int right = std::min(x_end + reach_, width_);
  // At an edge of the image, a gap keeps each row from touching the next.
  const ptrdiff_t row = right - left + (left > x - reach_ || right < x_end + reach_ ? reach_ : 0);
  const Window window{{x, y, x_end - x, y_end - y}, left, right, row};

  const ptrdiff_t halo = whole_batches(reach_ * (row + 1));
  const ptrdiff_t total = whole_batches(row * (y_end - y));
  const ptrdiff_t length = whole_batches(parts_of(total, parts_of(total, Strip::longest)));
  // An odd number of cache lines spreads the planes over the cache's sets.
  const size_t stride = (length + 2 * halo) | strip_batch;

  // The planes, then `inside` and `centres`, then room for three bytes a pixel.
  thread_local AlignedVector<uint8_t> memory;
  memory.resize(std::max(memory.size(), (plane_count_ + 5) * stride + strip_batch));
  uint8_t* planes = memory.data();
  uint8_t* inside = planes + plane_count_ * stride;
  uint8_t* centres = inside + stride;
  uint8_t* rgb = centres + stride;

  // Beyond the top and bottom of the image, there is nothing to convert.
  const ptrdiff_t image_begin = -whole_batches(row * y);
  const ptrdiff_t image_end = whole_batches(row * (height_ - y));
  for (ptrdiff_t start = 0; start < total; start += length) {
    // Each strip begins with what the one before ended with.
    const ptrdiff_t kept = start == 0 ? 0 : 2 * halo;
    for (size_t plane = 0; plane < plane_count_ + 2; ++plane) {
      std::memmove(planes + plane * stride, planes + plane * stride + length, kept);
    }
    const ptrdiff_t begin = start - halo + kept;
    const ptrdiff_t end = std::min(start + length, total) + halo;
    gather(window, begin, end, rgb, inside + kept, centres + kept);
    const ptrdiff_t from = std::clamp(image_begin, begin, end) - begin;
    const ptrdiff_t to = std::clamp(image_end, begin, end) - begin;
    quantiser_.quantise(rgb + 3 * from, to - from, planes + kept + from, stride);
    for (size_t plane = 0; to - from < end - begin && plane < plane_count_; ++plane) {
      std::memset(planes + plane * stride + kept, implied_[plane], from);
      std::memset(planes + plane * stride + kept + to, implied_[plane], end - begin - to);
    }
    visit({size_t(end - halo - start), size_t(halo), row, inside + halo, centres + halo,
           planes + halo, stride, plane_count_, quantiser_.levels, implied()});
  }
}

}  // namespace chromatex
