#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/aligned.hpp"

namespace chromatex {

struct Size {
  int width = 0;
  int height = 0;
  size_t pixels() const { return size_t(width) * height; }
  bool operator==(const Size&) const = default;
};

struct Rectangle {
  int x = 0;
  int y = 0;
  int width = 0;
  int height = 0;
  Size size() const { return {width, height}; }
  bool operator==(const Rectangle&) const = default;
};

/// Borrowed pixels: bytes R, G, B in turn. Nothing may be read past a row's last pixel.
struct ImageView {
  const uint8_t* rgb = nullptr;
  const uint8_t* mask = nullptr;  // null, or a byte a pixel: 255 inside and 0 outside
  int width = 0;
  int height = 0;
  size_t stride = 0;  // pixels from one row to the next

  const uint8_t* row(int y) const { return rgb + 3 * stride * y; }
  const uint8_t* mask_row(int y) const { return mask + stride * y; }

  /// The number of pixels inside the mask.
  size_t count_inside() const;

  ImageView part(const Rectangle& area) const {
    return {row(area.y) + 3 * size_t(area.x), mask ? mask_row(area.y) + area.x : nullptr,
            area.width, area.height, stride};
  }
};

struct Image {
  int width = 0;
  int height = 0;
  std::vector<uint8_t> rgb;
  std::vector<uint8_t> mask;  // empty if every pixel is inside

  Image() = default;
  /// Copies the pixels and the mask.
  explicit Image(const ImageView& view);
  Image(int columns, int rows) : width(columns), height(rows) {
    resize_large(rgb, size_t{3} * columns * rows);
  }

  /// Puts a pixel outside the mask. It turns black, so that no later step can depend on its colour.
  void leave_out(size_t index) {
    if (mask.empty()) mask.assign(rgb.size() / 3, 255);
    mask[index] = rgb[3 * index] = rgb[3 * index + 1] = rgb[3 * index + 2] = 0;
  }

  /// Copies `part`, and its mask, to the place whose top left corner is (x, y).
  void paste(const ImageView& part, int x, int y);

  uint8_t* pixel(int x, int y) { return &rgb[3 * (size_t(y) * width + x)]; }
  ImageView view() const {
    return {rgb.data(), mask.empty() ? nullptr : mask.data(), width, height, size_t(width)};
  }
};

}  // namespace chromatex
