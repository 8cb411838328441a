#include "extraction/thumbnailer.hpp"

#include <algorithm>
#include <cmath>

#include "extraction/scan.hpp"
#include "image/resize.hpp"

namespace chromatex {
namespace {

bool lies_in(const Rectangle& area, Size size) {
  return area.x >= 0 && area.y >= 0 && area.width >= 1 && area.height >= 1 &&
         area.width <= size.width - area.x && area.height <= size.height - area.y;
}

std::optional<Image> window_copy(PreparedImage& image, const Rectangle& area, int side) {
  if (!lies_in(area, image.header().size())) return std::nullopt;
  return image.thumbnail(area, side);
}

std::optional<Image> small_copy(const Image& image, const Rectangle& area, int side) {
  if (!lies_in(area, {image.width, image.height})) return std::nullopt;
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
        thumbnail = is_named_by_finest(image.header(), preparation_)
                        ? window_copy(image, area, side)
                        : small_copy(image.read(image.bounds()), area, side);
        return;
      }
      lock.lock();
    }
    if (file != last_file_) {
      last_file_.clear();
      last_image_ = {};
      PreparedImage& image = last_open_.emplace(file, preparation_);
      if (!is_named_by_finest(image.header(), preparation_)) {
        last_image_ = image.read(image.bounds());
        last_open_.reset();
      }
      last_file_ = file;
    }
    thumbnail =
        last_open_ ? window_copy(*last_open_, area, side) : small_copy(last_image_, area, side);
  });
  return thumbnail;
}

}  // namespace chromatex
