#include "image/source.hpp"

#include <cmath>

#include "image/formats/readers.hpp"

namespace chromatex {

std::unique_ptr<ImageSource> open_image(const fs::path& path) {
  const ImageFile file(path);
  for (const auto open : {open_slide, open_scene}) {
    if (auto source = open(file)) return source;
  }
  return open_picture(file);
}

std::vector<float> ImageSource::read_values(const Rectangle& window, int level,
                                            std::span<const int> bands) {
  const Image image = read(window, level, 0);
  std::vector<float> values;
  values.reserve(bands.size() * window.size().pixels());
  for (const int band : bands) {
    for (size_t pixel = 0; pixel < window.size().pixels(); ++pixel) {
      const bool inside = image.mask.empty() || image.mask[pixel] != 0;
      values.push_back(inside ? float(image.rgb[3 * pixel + band - 1]) : NAN);
    }
  }
  return values;
}

}  // namespace chromatex
