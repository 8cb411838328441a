#include "image/image.hpp"

#include <algorithm>

namespace chromatex {

size_t ImageView::count_inside() const {
  size_t inside = size_t(width) * height;
  for (int y = 0; mask && y < height; ++y)
    inside -= std::count(mask_row(y), mask_row(y) + width, 0);
  return inside;
}

Image::Image(const ImageView& view) : Image(view.width, view.height) {
  for (int y = 0; y < height; ++y) {
    std::copy_n(view.row(y), 3 * width, pixel(0, y));
    if (view.mask) mask.insert(mask.end(), view.mask_row(y), view.mask_row(y) + width);
  }
}

}  // namespace chromatex
