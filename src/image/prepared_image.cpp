#include "image/prepared_image.hpp"

#include <algorithm>

#include "image/resize.hpp"

namespace chromatex {

PreparedImage::PreparedImage(const fs::path& image, Preparation preparation, const fs::path& mask,
                             std::string mask_name)
    : source_(open_image(image)),
      preparation_(std::move(preparation)),
      mask_name_(std::move(mask_name)) {
  if (!mask.empty()) mask_file_ = blaming_mask(mask_name_, [&] { return read_image_file(mask); });
}

Fingerprint PreparedImage::content() const {
  return Fingerprint::of(source_->content(), mask_file_ ? *mask_file_ : std::string_view());
}

MaskFacts PreparedImage::mask_facts() const {
  if (!mask_file_) return {};
  return blaming_mask(mask_name_, [&] { return inspect_mask(*mask_file_); });
}

std::vector<uint8_t> PreparedImage::read_mask() const {
  if (!mask_file_) return {};
  return blaming_mask(mask_name_,
                      [&] { return decode_mask(*mask_file_, header(), preparation_.mask); });
}

Image PreparedImage::read(const Rectangle& area, const std::function<void(const Image&)>& inspect) {
  Image image = source_->read(header().bounds(), {preparation_.bit_depth});
  if (inspect) inspect(image);
  const std::vector<uint8_t> mask = read_mask();
  for (size_t pixel = 0; pixel < mask.size(); ++pixel) {
    if (mask[pixel] == 0) image.leave_out(pixel);
  }
  if (const Rectangle whole = bounds(); whole != header().bounds()) {
    Image shrunk = resize(image.view(), whole.width, whole.height);
    shrunk.mask = shrink_mask(image.view(), whole.width, whole.height);
    image = std::move(shrunk);
  }
  if (area == bounds()) return image;
  return Image(image.view().part(area));
}

std::vector<int> PreparedImage::tiles_inside() {
  const TileGrid grid = tile_grid(header(), preparation_);
  const Rectangle whole = bounds();
  std::vector<uint8_t> mask = header().transparent ? read(whole).mask : read_mask();
  if (!header().transparent && !mask.empty() && whole != header().bounds()) {
    const ImageView full{nullptr, mask.data(), header().width, header().height,
                         size_t(header().width)};
    mask = shrink_mask(full, whole.width, whole.height);
  }
  std::vector<int> tiles;
  for (int tile = 0; tile < int(grid.count()); ++tile) {
    const Rectangle area = grid[tile];
    const uint8_t* corner = mask.empty() ? nullptr : &mask[size_t(area.y) * whole.width + area.x];
    const ImageView part{nullptr, corner, area.width, area.height, size_t(whole.width)};
    if (is_half_inside(part.count_inside(), area)) tiles.push_back(tile);
  }
  return tiles;
}

}  // namespace chromatex
