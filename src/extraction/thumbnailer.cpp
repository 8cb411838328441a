#include "extraction/thumbnailer.hpp"

#include <algorithm>
#include <cmath>

#include "core/error.hpp"
#include "image/decode.hpp"
#include "image/resize.hpp"

namespace chromatex {
namespace {

std::optional<Image> small_copy(const Image& image, const Rectangle& area, int side) {
  if (area.x < 0 || area.y < 0 || area.width < 1 || area.height < 1 ||
      area.width > image.width - area.x || area.height > image.height - area.y) {
    return std::nullopt;
  }
  const double scale = std::min(1.0, double(side) / std::max(area.width, area.height));
  const auto scaled = [&](int length) { return std::max(1, int(std::lround(length * scale))); };
  return resize(image.view().part(area), scaled(area.width), scaled(area.height));
}

}  // namespace

std::optional<Image> Thumbnailer::operator()(const fs::path& file, const Rectangle& area,
                                             int side) {
  try {
    std::unique_lock lock(mutex_);
    if (file != last_file_) {
      lock.unlock();
      const std::string bytes = read_file(file);
      const ImageHeader header = read_header(bytes);
      if (preparation_.tile == 0 || double(header.width) * header.height < 1e6) {
        return small_copy(
            prepare(decode(bytes, preparation_.bit_depth), std::nullopt, preparation_), area, side);
      }
      lock.lock();
      if (file != last_file_) {
        last_file_.clear();
        last_image_ = {};
        last_image_ = prepare(decode(bytes, preparation_.bit_depth), std::nullopt, preparation_);
        last_file_ = file;
      }
    }
    return small_copy(last_image_, area, side);
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace chromatex
