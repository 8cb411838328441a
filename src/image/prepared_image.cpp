#include "image/prepared_image.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "core/limits.hpp"
#include "image/formats/readers.hpp"
#include "image/resize.hpp"
#include "image/tissue.hpp"
#include "parallel/stop.hpp"

namespace chromatex {
namespace {

Rectangle all_of(Size size) { return {0, 0, size.width, size.height}; }

/// The pixel of an axis `to` long under the centre of pixel `at` of one `from` long.
int nearest_pixel(int at, int from, int to) { return int((2 * int64_t{at} + 1) * to / (2 * from)); }

/// The share of a tile that is inside a mask of another scale, weighing partly covered pixels.
double share_inside(std::span<const uint8_t> mask, const Scaling& scaling, const Rectangle& tile) {
  const Rectangle covered = scaling.source_of(tile);
  if (scaling.from == scaling.to) {
    const ImageView part{nullptr, &mask[size_t(tile.y) * scaling.from.width + tile.x], tile.width,
                         tile.height, size_t(scaling.from.width)};
    return double(part.count_inside()) / double(tile.size().pixels());
  }
  const auto overlap = [](int64_t at, int64_t from, int64_t to, int64_t start, int64_t length) {
    return double(std::min((at + 1) * to, (start + length) * from) -
                  std::max(at * to, start * from));
  };
  double inside = 0;
  for (int y = covered.y; y < covered.y + covered.height; ++y) {
    for (int x = covered.x; x < covered.x + covered.width; ++x) {
      if (mask[size_t(y) * scaling.from.width + x] == 0) continue;
      inside += overlap(x, scaling.from.width, scaling.to.width, tile.x, tile.width) *
                overlap(y, scaling.from.height, scaling.to.height, tile.y, tile.height);
    }
  }
  return inside / (double(tile.size().pixels()) * double(scaling.from.pixels()));
}

}  // namespace

PreparedImage::PreparedImage(const fs::path& image, Preparation preparation, const fs::path& mask,
                             std::string mask_name, const PixelArrays* arrays)
    : preparation_(std::move(preparation)), mask_name_(std::move(mask_name)) {
  const auto is_array = [&](const fs::path& name) { return arrays && arrays->contains(name); };
  source_ = is_array(image) ? open_array(arrays->at(image)) : open_image(image);
  if (mask.empty()) return;
  blaming_mask(mask_name_, [&] {
    if (is_array(mask)) {
      mask_file_ = as_pnm(arrays->at(mask));
      return;
    }
    const ImageFile file(mask);
    if (file.tiff && file.tiff->size.pixels() > limits::pixels) huge_mask_ = open_scene(file);
    if (!huge_mask_) mask_file_ = read_image_file(file.file);
  });
}

Fingerprint PreparedImage::content() const {
  if (huge_mask_) {
    return Fingerprint::of(source_->content(), huge_mask_->content(), huge_mask_->header().edition);
  }
  return Fingerprint::of(source_->content(), mask_file_ ? *mask_file_ : std::string_view());
}

MaskFacts PreparedImage::mask_facts() const {
  if (!mask_file_ && !huge_mask_) return {};
  return blaming_mask(mask_name_, [&] {
    return huge_mask_ ? inspect_mask(*huge_mask_) : inspect_mask(*mask_file_);
  });
}

std::vector<uint8_t> PreparedImage::read_mask(Size size, const Rectangle& window) {
  if (!mask_file_ && !huge_mask_) return {};
  return blaming_mask(mask_name_, [&] {
    if (mask_file_ && decoded_mask_.empty()) {
      decoded_mask_ = decode_mask(*mask_file_, header(), preparation_.mask);
      const bool reduced = decoded_mask_.size() != header().size().pixels();
      const MaskFacts facts = reduced ? inspect_mask(*mask_file_) : MaskFacts{};
      mask_size_ = reduced ? Size{facts.width, facts.height} : header().size();
    }
    if (huge_mask_) mask_size_ = huge_mask_->header().size();
    if (mask_file_ && size == mask_size_ && window == all_of(size)) {
      return std::exchange(decoded_mask_, {});
    }
    // A huge mask is read a row at a time, since the window may be a large part of it.
    const Rectangle under = Scaling{mask_size_, size}.source_of(window);
    std::vector<uint8_t> inside;
    inside.reserve(window.size().pixels());
    std::vector<float> numbers;
    for (int y = window.y; y < window.y + window.height; ++y) {
      const int row = nearest_pixel(y, size.height, mask_size_.height);
      if (huge_mask_)
        numbers = huge_mask_->read_values({under.x, row, under.width, 1}, 0, std::array{1});
      for (int x = window.x; x < window.x + window.width; ++x) {
        const int column = nearest_pixel(x, size.width, mask_size_.width);
        inside.push_back(huge_mask_ ? 255 * is_inside(numbers[column - under.x], preparation_.mask)
                                    : decoded_mask_[size_t(row) * mask_size_.width + column]);
      }
    }
    return inside;
  });
}

std::vector<Image> PreparedImage::read_window(int level, const Rectangle& window,
                                              const Inspect& inspect) {
  check_bands(header(), preparation_);
  std::vector<Image> triples;
  if (preparation_.bands.empty()) {
    triples.push_back(source_->read(window, level, preparation_.bit_depth));
  } else {
    triples = to_triples(source_->read_values(window, level, preparation_.bands), window.size(),
                         preparation_.ranges);
  }
  if (inspect) inspect(triples);
  const std::vector<uint8_t> mask = read_mask(header().size(level), window);
  for (Image& triple : triples) {
    for (size_t pixel = 0; pixel < mask.size(); ++pixel) {
      if (mask[pixel] == 0) triple.leave_out(pixel);
    }
  }
  return triples;
}

std::vector<Image> PreparedImage::read_scaled(int level, Size size, const Rectangle& area,
                                              const Inspect& inspect) {
  const Scaling scaling{header().size(level), size};
  const auto read_part = [&](const Rectangle& part) {
    const Rectangle needed = scaling.source_of(part);
    const Rectangle window = header().windowed ? needed : all_of(scaling.from);
    std::vector<Image> triples =
        read_window(level, window, header().windowed ? Inspect() : inspect);
    if (scaling.from == size && window == needed) return triples;
    for (Image& triple : triples) {
      const ImageView view = triple.view().part(
          {needed.x - window.x, needed.y - window.y, needed.width, needed.height});
      Image scaled = scaling.from == size ? Image(view) : scaling.resize(view, part);
      if (scaling.from != size) scaled.mask = scaling.resize_mask(view, part);
      triple = std::move(scaled);
    }
    return triples;
  };

  // A large area of a windowed image is read in parts, which depend on nothing but the area.
  constexpr size_t most_pixels = size_t{1} << 21;
  const Rectangle needed = scaling.source_of(area);
  if (!header().windowed || needed.size().pixels() <= most_pixels) return read_part(area);
  const int64_t across = header().striped ? needed.width : std::min(needed.width, window_side);
  const int width = std::max<int64_t>(1, across * area.width / needed.width);
  const int height = std::max<int64_t>(1, most_pixels / across * area.height / needed.height);
  std::vector<Image> triples(preparation_.triples(), Image(area.width, area.height));
  for (int x = 0; x < area.width; x += width) {
    for (int y = 0; y < area.height; y += height) {
      throw_if_stopped();
      const std::vector<Image> parts =
          read_part({area.x + x, area.y + y, std::min(width, area.width - x),
                     std::min(height, area.height - y)});
      for (size_t k = 0; k < parts.size(); ++k) triples[k].paste(parts[k].view(), x, y);
    }
  }
  return triples;
}

std::vector<Image> PreparedImage::read_triples(const Rectangle& area, const Inspect& inspect) {
  return read_scaled(level_to_read(header(), preparation_), bounds().size(), area, inspect);
}

Image PreparedImage::thumbnail(const Rectangle& window, int side) {
  const double scale = std::min(1.0, double(side) / std::max(window.width, window.height));
  const auto scaled = [&](int length) { return std::max(1, int(std::lround(length * scale))); };
  const Size size{scaled(header().width), scaled(header().height)};
  const int width = scaled(window.width), height = scaled(window.height);
  const Rectangle area{std::min(int(window.x * scale), size.width - width),
                       std::min(int(window.y * scale), size.height - height), width, height};
  return std::move(read_scaled(level_for(header(), size), size, area, {})[0]);
}

std::vector<int> PreparedImage::tiles_inside() {
  const TileGrid grid = tile_grid(header(), preparation_);
  const Rectangle whole = bounds();
  // The mask of a picture is judged exactly. Otherwise a tile spans about eight pixels of a
  // thumbnail; or four, if that spares reading a finer level.
  const auto side_for = [&](int64_t pixels) {
    return int(
        std::min<int64_t>(pixels * std::max(whole.width, whole.height) / preparation_.tile, 4096));
  };
  Scaling scaling{whole.size(), whole.size()};
  std::vector<uint8_t> inside;
  if (preparation_.finds_tissue(header())) {
    const int least = side_for(4), longest = std::max(header().width, header().height);
    const Size level =
        header().size(level_for(header(), {int(int64_t{header().width} * least / longest), 0}));
    const Image small =
        thumbnail(std::min(std::max(side_for(8), 512), std::max(level.width, level.height)));
    scaling.from = {small.width, small.height};
    inside = find_tissue(small);
  } else if (header().transparent && !header().windowed) {
    inside = read(whole).mask;
  } else if (header().size().pixels() > limits::pixels) {
    const int longest = std::max(whole.width, whole.height), side = std::min(side_for(8), longest);
    scaling.from = {std::max(1, int(int64_t{whole.width} * side / longest)),
                    std::max(1, int(int64_t{whole.height} * side / longest))};
    inside = read_mask(scaling.from, all_of(scaling.from));
  } else {
    const Size level = header().size(level_to_read(header(), preparation_));
    inside = read_mask(level, all_of(level));
    if (!inside.empty() && level != whole.size()) {
      const ImageView mask{nullptr, inside.data(), level.width, level.height, size_t(level.width)};
      inside = Scaling{level, whole.size()}.resize_mask(mask, whole);
    }
  }
  const auto counts = [&](int tile) {
    return inside.empty() || share_inside(inside, scaling, grid[tile]) >= 0.5;
  };
  return std::views::iota(0, int(grid.count())) | std::views::filter(counts) |
         std::ranges::to<std::vector>();
}

}  // namespace chromatex
