#include "features/neutrosophic/planes.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <span>

namespace chromatex::neutrosophic {
namespace {

constexpr float unreachable = std::numeric_limits<float>::infinity();

// A smaller spread of indeterminacy is rounding error, which must not be stretched.
constexpr double least_spread = 1e-6;

}  // namespace

void Plane::reshape(int size, int window) {
  if (size == size_ && window == window_) return;
  size_ = size;
  window_ = window;
  margin_ = round_up(window / 2, tile_width);
  stride_ = round_up(size, tile_width) + 2 * margin_;
  values_.assign(stride_ * (size + window - 1), 0);
  areas_.clear();
  for (int y = 0; y < size; y += tile_height) {
    for (int x = 0; x < size; x += tile_width) {
      areas_.push_back({x, y, std::min(tile_width, size - x), std::min(tile_height, size - y)});
    }
  }
}

Tile Plane::tile(int index) {
  const Rectangle& bounds = areas_[index];
  return {row(bounds.y) + bounds.x, stride_, bounds.width, bounds.height};
}

void Plane::repeat_edges(const Rectangle& changed) {
  const int half = window_ / 2;
  const int left = changed.x == 0 ? half : 0;
  const int right = changed.x + changed.width == size_ ? half : 0;
  const int bottom = changed.y + changed.height;
  if (left + right > 0) {
    for (int y = changed.y; y < bottom; ++y) {
      float* values = row(y);
      std::fill_n(values - left, left, values[0]);
      std::fill_n(values + size_, right, values[size_ - 1]);
    }
  }
  const auto repeat_row = [&](int y, int direction) {
    for (int step = 1; step <= half; ++step) {
      std::copy_n(row(y) + changed.x - left, left + changed.width + right,
                  row(y + direction * step) + changed.x - left);
    }
  };
  if (changed.y == 0) repeat_row(0, -1);
  if (bottom == size_) repeat_row(size_ - 1, 1);
}

void Plane::stretch(float low, float span) {
  for (int y = 0; y < size_; ++y) {
    for (float& value : std::span(row(y), size_)) value = (value - low) / span;
  }
  repeat_edges({0, 0, size_, size_});
}

void Deviations::measure(Plane& plane, float unit) {
  const size_t tiles = plane.tile_count();
  if (plane.size() != size_) {
    values_.assign(tiles * tile_pixels, 0);
    lows_.assign(round_up(tiles, 16), unreachable);
    highs_.assign(lows_.size(), 0);
    is_stale_.assign(tiles, 0);
  }
  size_ = plane.size();
  window_ = plane.window();
  unit_ = unit;
  stale_.resize(tiles);
  std::iota(stale_.begin(), stale_.end(), 0);
  refresh(plane);
}

void Deviations::invalidate(const Rectangle& changed) {
  const int half = window_ / 2;
  const int across = (size_ + tile_width - 1) / tile_width;
  const int left = std::max(changed.x - half, 0) / tile_width;
  const int top = std::max(changed.y - half, 0) / tile_height;
  const int right = (std::min(changed.x + changed.width + half, size_) - 1) / tile_width;
  const int bottom = (std::min(changed.y + changed.height + half, size_) - 1) / tile_height;
  for (int y = top; y <= bottom; ++y) {
    for (int tile = y * across + left; tile <= y * across + right; ++tile) {
      if (is_stale_[tile] == 0) stale_.push_back(tile);
      is_stale_[tile] = 1;
    }
  }
}

void Deviations::refresh(Plane& plane) {
  for (int tile : stale_) {
    const Range range =
        measure_deviations(plane.tile(tile), window_, &values_[size_t(tile) * tile_pixels]);
    lows_[tile] = range.low;
    highs_[tile] = range.high;
    is_stale_[tile] = 0;
  }
  stale_.clear();
  range_ = joint_range(lows_.data(), highs_.data(), lows_.size());
}

double Deviations::scale() const {
  const double spread = double(range_.high) - range_.low;
  return spread > least_spread * unit_ * window_ * window_ ? 1 / spread : 0;
}

float Deviations::threshold(double level) const {
  if (scale() == 0) return level > 0 ? unreachable : 0;
  return static_cast<float>(range_.low + level * (double(range_.high) - range_.low));
}

}  // namespace chromatex::neutrosophic
