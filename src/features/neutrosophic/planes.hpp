#pragma once

#include <vector>

#include "core/aligned.hpp"
#include "features/neutrosophic/transform_kernels.hpp"

namespace chromatex::neutrosophic {

/// One channel of a square image, cut into tiles, with its edges repeated for half a window.
class Plane {
 public:
  /// Keeps the memory, but not the values.
  void reshape(int size, int window);

  int size() const { return size_; }
  int window() const { return window_; }
  int tile_count() const { return static_cast<int>(areas_.size()); }
  const Rectangle& area(int tile) const { return areas_[tile]; }
  float* row(int y) { return values_.data() + (y + window_ / 2) * stride_ + margin_; }
  Tile tile(int index);

  /// Brings the repeated edges up to date with the pixels in `changed`.
  void repeat_edges(const Rectangle& changed);

  /// Sets every value to (value - low) / span.
  void stretch(float low, float span);

 private:
  int size_ = 0;
  int window_ = 0;
  size_t margin_ = 0;
  size_t stride_ = 0;
  std::vector<Rectangle> areas_;
  AlignedVector<float> values_;
};

/// The deviations of a plane. Its indeterminacy is their absolute value, stretched to 0..1.
/// A round changes few pixels, so only the tiles near them are measured again.
class Deviations {
 public:
  /// Measures every tile. Values run from 0 to `unit`.
  void measure(Plane& plane, float unit);

  /// Notes that these pixels changed. The deviations stay as they are until refresh().
  void invalidate(const Rectangle& changed);
  void refresh(Plane& plane);

  const float* of_tile(int tile) const { return values_.data() + size_t(tile) * tile_pixels; }
  float highest_in(int tile) const { return highs_[tile]; }
  float lowest() const { return range_.low; }

  /// The indeterminacy is (|deviation| - lowest()) * scale().
  double scale() const;

  /// The absolute deviation at which the indeterminacy reaches `level`.
  float threshold(double level) const;

 private:
  int size_ = 0;
  int window_ = 0;
  float unit_ = 1;
  AlignedVector<float> values_;
  AlignedVector<float> lows_;  // of each tile
  AlignedVector<float> highs_;
  Range range_{};
  std::vector<uint8_t> is_stale_;
  std::vector<int> stale_;
};

}  // namespace chromatex::neutrosophic
