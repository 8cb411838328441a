#include "image/formats/raster.hpp"

#include <libdeflate.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "core/error.hpp"
#include "core/limits.hpp"
#include "image/source.hpp"

namespace chromatex {

bool is_tiff(std::string_view start) {
  using namespace std::string_view_literals;
  return std::ranges::contains(std::array{"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv},
                               start.substr(0, 4));
}

// The content decides the format, because file names are often wrong.
Reader reader_for(std::string_view start) {
  using namespace std::string_view_literals;
  const auto has = [&](std::string_view magic, size_t offset = 0) {
    return start.substr(std::min(offset, start.size())).starts_with(magic);
  };
  if (start.empty()) refuse("the file is empty");
  if (has("\x89PNG")) return read_png;
  if (has("\xFF\xD8\xFF")) return read_jpeg;
  if (is_tiff(start)) return read_tiff;
  if (has("RIFF") && has("WEBP", 8)) return read_webp;
  if (has("BM") && has("\0\0\0"sv, 15)) return read_bmp;
  if (has("\x59\xA6\x6A\x95")) return read_sun_raster;
  if (start.size() > 2 && has("P") && "123456"sv.contains(start[1]) &&
      " \t\r\n"sv.contains(start[2])) {
    return read_pnm;
  }

  if (has("version https://git-lfs")) refuse("it is a Git LFS pointer. Run git lfs pull");
  const char* format = has("GIF8")                         ? "GIF"
                       : has("ftyp", 4)                    ? "HEIC, AVIF or video"
                       : has("JXL ", 4) || has("\xFF\x0A") ? "JPEG XL"
                       : has("DICM", 128)                  ? "DICOM"
                                                           : nullptr;
  if (format) refuse("its format, {}, is not supported. Convert it to PNG", format);
  refuse("it is not an image in a supported format, such as PNG, JPEG, TIFF, BMP or a slide");
}

const Rgba& Raster::colour(size_t index) const {
  if (index >= palette.size()) refuse("it is damaged: a pixel is not in its palette");
  return palette[index];
}

void check_pixel_limit(const Raster& raster) {
  if (raster.width <= 0 || raster.height <= 0) refuse("its header is damaged: it has no pixels");
  if (size_t(raster.width) <= limits::pixels / raster.height) return;
  throw TooLarge(
      std::format("it has {} x {} pixels, more than the limit of {}. Save it as a tiled TIFF",
                  raster.width, raster.height, limits::pixels));
}

bool PixelSink::begin(Raster raster) {
  check_pixel_limit(raster);
  if (raster.orientation < 1 || raster.orientation > 8) raster.orientation = 1;
  raster_ = std::move(raster);
  return wants_pixels();
}

PixelSink::Placement PixelSink::place(const PixelRun& run) const {
  const int turn = (raster_.orientation - 1) % 4;
  const bool mirrored = turn == 1 || turn == 2;
  const bool flipped = turn >= 2;
  const ptrdiff_t columns = width(), rows = height();
  const ptrdiff_t origin = (mirrored ? columns - 1 : 0) + (flipped ? (rows - 1) * columns : 0);
  ptrdiff_t along = mirrored ? -1 : 1, down = flipped ? -columns : columns;
  if (transposed()) std::swap(along, down);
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

// A broken Exif block is ignored, as image viewers ignore it.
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
