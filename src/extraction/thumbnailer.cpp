#include "extraction/thumbnailer.hpp"

#include <algorithm>
#include <cmath>

#include "extraction/scan.hpp"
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

Thumbnailer::Thumbnailer(const Context& context, Preparation preparation)
    : preparation_(std::move(preparation)), small_bytes_(context.memory / 4 / context.threads) {
  // A tiled image is worth keeping from about a million pixels on.
  if (preparation_.tile > 0) small_bytes_ = std::min<size_t>(small_bytes_, 9'000'000);
}

std::optional<Image> Thumbnailer::operator()(const fs::path& file, const Rectangle& area,
                                             int side) {
  std::optional<Image> thumbnail;
  refusal_of([&] {
    std::unique_lock lock(mutex_);
    if (std::error_code unreadable;
        file != last_file_ && fs::file_size(file, unreadable) <= small_bytes_) {
      lock.unlock();
      if (PreparedImage image(file, preparation_); bytes_to_read(image.header()) <= small_bytes_) {
        thumbnail = small_copy(image.read(image.bounds()), area, side);
        return;
      }
      lock.lock();
    }
    if (file != last_file_) {
      last_file_.clear();
      last_image_ = {};
      PreparedImage image(file, preparation_);
      last_image_ = image.read(image.bounds());
      last_file_ = file;
    }
    thumbnail = small_copy(last_image_, area, side);
  });
  return thumbnail;
}

}  // namespace chromatex
