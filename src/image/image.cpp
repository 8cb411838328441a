#include "image/image.hpp"

#include <algorithm>

namespace chromatex {

size_t ImageView::count_inside() const {
  size_t inside = size_t(width) * height;
  for (int y = 0; mask && y < height; ++y)
    inside -= std::count(mask_row(y), mask_row(y) + width, 0);
  return inside;
}

Image::Image(const ImageView& view) : Image(view.width, view.height) { paste(view, 0, 0); }

void Image::paste(const ImageView& part, int x, int y) {
  if (part.mask && mask.empty()) mask.assign(rgb.size() / 3, 255);
  for (int row = 0; row < part.height; ++row) {
    std::copy_n(part.row(row), 3 * part.width, pixel(x, y + row));
    if (part.mask) std::copy_n(part.mask_row(row), part.width, &mask[size_t(y + row) * width + x]);
  }
}

}  // namespace chromatex
