#include "image/formats/raster.hpp"

#include <libdeflate.h>

#include <memory>
#include <utility>

#include "core/error.hpp"
#include "core/limits.hpp"

namespace chromatex {

void check_pixel_limit(const Raster& raster) {
  if (raster.width <= 0 || raster.height <= 0) refuse("its header is damaged: it has no pixels");
  if (size_t(raster.width) > limits::pixels / raster.height) {
    refuse("it has {} x {} pixels, more than the limit of {}. Cut it into parts", raster.width,
           raster.height, limits::pixels);
  }
}

bool PixelSink::begin(Raster raster) {
  check_pixel_limit(raster);
  if (raster.orientation < 1 || raster.orientation > 8) raster.orientation = 1;
  raster_ = std::move(raster);
  return prepare();
}

PixelSink::Placement PixelSink::place(const PixelRun& run) const {
  const int turn = (raster_.orientation - 1) % 4;
  const bool mirrored = turn == 1 || turn == 2;
  const bool flipped = turn >= 2;
  const ptrdiff_t columns = width(), rows = height();
  const ptrdiff_t origin = (mirrored ? columns - 1 : 0) + (flipped ? (rows - 1) * columns : 0);
  ptrdiff_t along = mirrored ? -1 : 1, down = flipped ? -columns : columns;
  if (turned()) std::swap(along, down);
  return {origin + run.x * along + run.y * down, run.step * along};
}

uint32_t field_at(std::string_view file, size_t offset, int size, ByteOrder order) {
  if (offset + size > file.size()) refuse_truncated();
  uint32_t value = 0;
  for (int i = 0; i < size; ++i) {
    value = value << 8 | uint8_t(file[offset + (order == ByteOrder::big ? i : size - 1 - i)]);
  }
  return value;
}

// Viewers show a picture with a broken Exif block as it is stored, and so do we.
int exif_orientation(std::string_view exif) {
  constexpr uint32_t orientation_tag = 274, long_type = 4, entry_size = 12;
  if (exif.starts_with(std::string_view("Exif\0\0", 6))) exif.remove_prefix(6);
  if (exif.size() < 8) return 1;
  const ByteOrder order = exif[0] == 'M' ? ByteOrder::big : ByteOrder::little;
  size_t entry = size_t{2} + field_at(exif, 4, 4, order);
  if (entry > exif.size()) return 1;
  for (uint32_t left = field_at(exif, entry - 2, 2, order);
       left > 0 && entry + entry_size <= exif.size(); --left, entry += entry_size) {
    if (field_at(exif, entry, 2, order) != orientation_tag) continue;
    const int size = field_at(exif, entry + 2, 2, order) == long_type ? 4 : 2;
    return int(field_at(exif, entry + 8, size, order));
  }
  return 1;
}

size_t inflate_zlib(std::string_view stream, uint8_t* bytes, size_t room) {
  const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> inflater(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!inflater) throw std::bad_alloc();
  size_t size = 0;
  const auto result =
      libdeflate_zlib_decompress(inflater.get(), stream.data(), stream.size(), bytes, room, &size);
  return result == LIBDEFLATE_SUCCESS ? size : 0;
}

void refuse_truncated() { refuse("the file is truncated"); }

void refuse_animation(size_t frames) {
  refuse("it is an animation of {} frames. Save the frames as separate images", frames);
}

}  // namespace chromatex
