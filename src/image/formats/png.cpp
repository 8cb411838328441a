#include <libdeflate.h>
#include <png.h>

#include <bit>
#include <cstdio>
#include <cstring>
#include <string>

#include "core/aligned.hpp"
#include "core/error.hpp"
#include "image/formats/png_filters.hpp"
#include "image/formats/raster.hpp"

namespace chromatex {
namespace {

/// Calls visit(type, data) for each chunk up to the last. The type lies just before the data in
/// the file, and the checksum just after.
template <class Visit>
void for_each_chunk(std::string_view file, Visit visit) {
  constexpr size_t signature = 8, frame = 12;
  for (size_t start = signature;;) {
    const size_t size = field_at(file, start, 4, ByteOrder::big);
    if (start + frame + size > file.size()) refuse("the PNG is truncated or damaged");
    const std::string_view type = file.substr(start + 4, 4);
    visit(type, file.substr(start + 8, size));
    if (type == "IEND") return;
    start += frame + size;
  }
}

/// Joins the compressed pixels of all chunks, and checks every chunk's CRC.
std::string checked_stream(std::string_view file) {
  std::string stream;
  stream.reserve(file.size());
  prefer_huge_pages(stream.data(), file.size());
  for_each_chunk(file, [&](std::string_view type, std::string_view data) {
    const uint32_t stated = field_at({data.end(), 4}, 0, 4, ByteOrder::big);
    if (libdeflate_crc32(0, type.data(), type.size() + data.size()) != stated) {
      refuse("the PNG is damaged: CRC error");
    }
    if (type == "IDAT") stream += data;
  });
  return stream;
}

// This is over twice as fast as libpng with zlib, which makes a whole extraction 1.2 to 2 times as
// fast. It holds the image a second time.
void inflate_at_once(std::string_view file, PixelSink& sink) {
  const Raster& raster = sink.raster();
  PngRows rows{nullptr, size_t(raster.channels()), size_t(raster.width), size_t(raster.height)};
  const auto bytes = aligned_array<uint8_t>(rows.size() + PngRows::slack);
  rows.bytes = bytes.get();
  std::memset(&bytes[rows.size()], 0, PngRows::slack);
  if (inflate_zlib(checked_stream(file), rows.bytes, rows.size()) != rows.size()) {
    refuse("the PNG is damaged: its pixels do not decompress");
  }
  for (size_t y = 0, band = png_band_height(); y < rows.height; ++y) {
    if (y % band == 0) unfilter_png_band(rows, y);
    sink.put({rows.pixels(y), int(y), int(rows.width)});
  }
}

class PngReader {
 public:
  explicit PngReader(std::string_view file)
      : unread_(file),
        png_(png_create_read_struct(PNG_LIBPNG_VER_STRING, this, on_error,
                                    [](png_structp, png_const_charp) {})),
        info_(png_create_info_struct(png_)) {}
  PngReader(const PngReader&) = delete;
  PngReader& operator=(const PngReader&) = delete;
  ~PngReader() { png_destroy_read_struct(&png_, &info_, nullptr); }

  Raster read_header() {
    if (!info_) throw std::bad_alloc();
    guarded([&] {
      png_set_read_fn(png_, this, on_read);
      png_set_user_limits(png_, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
      png_set_crc_action(png_, PNG_CRC_ERROR_QUIT, PNG_CRC_ERROR_QUIT);
      // Skips every ancillary chunk but transparency.
      png_set_keep_unknown_chunks(png_, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
      png_read_info(png_, info_);
    });
    const int type = png_get_color_type(png_, info_);
    Raster raster;
    raster.width = png_get_image_width(png_, info_);
    raster.height = png_get_image_height(png_, info_);
    raster.maximum = png_get_bit_depth(png_, info_) == 16 ? 65535 : 255;
    if (type == PNG_COLOR_TYPE_PALETTE) {
      raster.model = ColourModel::palette;
      raster.palette = palette();
    } else {
      raster.model = type & PNG_COLOR_MASK_COLOR ? ColourModel::rgb : ColourModel::grey;
      raster.alpha = (type & PNG_COLOR_MASK_ALPHA) || png_get_valid(png_, info_, PNG_INFO_tRNS);
    }
    return raster;
  }

  /// Whether the rows need nothing but unfiltering.
  bool is_plain(const Raster& raster) const {
    return png_get_bit_depth(png_, info_) == 8 && !is_interlaced() &&
           png_get_channels(png_, info_) == raster.channels();
  }

  void stream_rows(PixelSink& sink) {
    const Raster& raster = sink.raster();
    const int width = int(raster.width), height = int(raster.height);
    std::vector<uint8_t> row(width * raster.pixel_bytes());
    guarded([&] {
      png_set_benign_errors(png_, 0);
      png_set_packing(png_);
      if (raster.model != ColourModel::palette) png_set_expand(png_);
      if (std::endian::native == std::endian::little) png_set_swap(png_);
      png_read_update_info(png_, info_);
      const bool adam7 = is_interlaced();
      for (int pass = 0; pass < (adam7 ? PNG_INTERLACE_ADAM7_PASSES : 1); ++pass) {
        PixelRun run{row.data(), 0, width};
        if (adam7) {
          run = {row.data(), PNG_PASS_START_ROW(pass), PNG_PASS_COLS(width, pass),
                 PNG_PASS_START_COL(pass), PNG_PASS_COL_OFFSET(pass)};
        }
        for (; run.count > 0 && run.y < height; run.y += adam7 ? PNG_PASS_ROW_OFFSET(pass) : 1) {
          png_read_row(png_, row.data(), nullptr);
          sink.put(run);
        }
      }
      png_read_end(png_, nullptr);
    });
  }

 private:
  /// libpng leaves by longjmp, so `calls` must hold nothing with a destructor.
  template <class Calls>
  void guarded(Calls calls) {
    if (setjmp(png_jmpbuf(png_))) refuse("the PNG is damaged: {}", message_.data());
    calls();
  }

  static void on_error(png_structp png, png_const_charp text) {
    auto& message = static_cast<PngReader*>(png_get_error_ptr(png))->message_;
    std::snprintf(message.data(), message.size(), "%s", text);
    png_longjmp(png, 1);
  }

  static void on_read(png_structp png, png_bytep bytes, size_t size) {
    std::string_view& unread = static_cast<PngReader*>(png_get_io_ptr(png))->unread_;
    if (size > unread.size()) png_error(png, "it ends early");
    std::memcpy(bytes, unread.data(), size);
    unread.remove_prefix(size);
  }

  bool is_interlaced() const { return png_get_interlace_type(png_, info_) != PNG_INTERLACE_NONE; }

  std::vector<Rgba> palette() const {
    png_colorp colours = nullptr;
    png_bytep alphas = nullptr;
    int count = 0, alpha_count = 0;
    png_get_PLTE(png_, info_, &colours, &count);
    png_get_tRNS(png_, info_, &alphas, &alpha_count, nullptr);
    std::vector<Rgba> entries(count);
    for (int i = 0; i < count; ++i) {
      const uint8_t alpha = i < alpha_count ? alphas[i] : 255;
      entries[i] = {colours[i].red, colours[i].green, colours[i].blue, alpha};
    }
    return entries;
  }

  std::string_view unread_;
  std::array<char, 200> message_{};
  png_structp png_;
  png_infop info_;
};

}  // namespace

void read_png(std::string_view file, PixelSink& sink) {
  PngReader reader(file);
  Raster raster = reader.read_header();
  // The size is checked first, because that needs only the start of the file.
  check_pixel_limit(raster);
  for_each_chunk(file, [&](std::string_view type, std::string_view data) {
    if (type == "eXIf") raster.orientation = exif_orientation(data);
    const size_t frames = type == "acTL" ? field_at(data, 0, 4, ByteOrder::big) : 1;
    if (frames > 1) refuse_animation(frames);
  });
  if (!sink.begin(raster)) return;
  // The file and two copies of the pixels must fit in a gigabyte.
  const int64_t held =
      std::ssize(file) + raster.width * raster.height * (raster.channels() + 3 + raster.alpha);
  if (held <= 860'000'000 && reader.is_plain(raster) && png_band_height() > 0) {
    return inflate_at_once(file, sink);
  }
  reader.stream_rows(sink);
}

}  // namespace chromatex
