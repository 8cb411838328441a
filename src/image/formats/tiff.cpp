#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <functional>
#include <ranges>
#include <span>

#include "core/error.hpp"
#include "image/formats/raster.hpp"
#include "image/formats/tiff_pages.hpp"

namespace chromatex {
namespace {

ColourModel tiff_colour_model(const TiffHandle& tiff) {
  const auto photometric = tiff.tag<uint16_t>(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
  if (photometric == PHOTOMETRIC_MINISBLACK || photometric == PHOTOMETRIC_MASK)
    return ColourModel::grey;
  if (photometric == PHOTOMETRIC_MINISWHITE) return ColourModel::inverted_grey;
  if (photometric == PHOTOMETRIC_PALETTE) return ColourModel::palette;
  if (photometric == PHOTOMETRIC_RGB) return ColourModel::rgb;
  if (photometric == PHOTOMETRIC_SEPARATED &&
      tiff.tag<uint16_t>(TIFFTAG_INKSET, INKSET_CMYK) == INKSET_CMYK) {
    return ColourModel::cmyk;
  }
  if (photometric == PHOTOMETRIC_YCBCR) return ColourModel::rgb;
  refuse("its colours are not RGB, grey, palette or CMYK (TIFF photometric {}). Save it as RGB",
         photometric);
}

std::vector<Rgba> tiff_palette(const TiffHandle& tiff, size_t size) {
  std::array<uint16_t*, 3> maps{};
  tiff.check(TIFFGetField(tiff.get(), TIFFTAG_COLORMAP, &maps[0], &maps[1], &maps[2]));
  // Entries should have 16 bits, but some writers leave them at 8.
  const bool wide = std::ranges::any_of(
      maps, [&](const uint16_t* map) { return *std::max_element(map, map + size) > 255; });
  std::vector<Rgba> palette(size, {0, 0, 0, 255});
  for (size_t i = 0; i < size; ++i) {
    for (int c = 0; c < 3; ++c) palette[i][c] = maps[c][i] >> (wide ? 8 : 0);
  }
  return palette;
}

auto block_numbers(const TiffHandle& tiff) {
  const auto count = TIFFIsTiled(tiff.get()) ? TIFFNumberOfTiles : TIFFNumberOfStrips;
  return std::views::iota(uint32_t{0}, count(tiff.get()));
}

/// GDAL leaves a tile or strip without data out of the file.
bool is_sparse(const TiffHandle& tiff, uint32_t block) {
  int error = 0;
  return TIFFGetStrileByteCountWithErr(tiff.get(), block, &error) == 0 && error == 0 &&
         TIFFGetStrileOffset(tiff.get(), block) == 0;
}

/// Converts a stored number of any type. Returns null for a type that is not known.
using ToDouble = double (*)(const uint8_t* bytes);
ToDouble number_reader(int format, int bits) {
  const auto of = []<class Stored>(Stored) -> ToDouble {
    return [](const uint8_t* bytes) {
      Stored value;
      std::memcpy(&value, bytes, sizeof value);
      return double(value);
    };
  };
  const bool real = format == SAMPLEFORMAT_IEEEFP, sign = format == SAMPLEFORMAT_INT;
  if (format > SAMPLEFORMAT_VOID) return nullptr;
  if (bits == 8 && sign) return of(int8_t{});
  if (bits == 16) return real ? of(_Float16{}) : of(int16_t{});
  if (bits == 32) return real ? of(float{}) : sign ? of(int32_t{}) : of(uint32_t{});
  if (bits == 64) return real ? of(double{}) : sign ? of(int64_t{}) : of(uint64_t{});
  return nullptr;
}

// libtiff stops inflating when it has enough bytes, and so often never sees the checksum.
void check_deflate_sums(std::string_view file, const TiffHandle& tiff) {
  const auto compression = tiff.tag<uint16_t>(TIFFTAG_COMPRESSION);
  if (compression != COMPRESSION_ADOBE_DEFLATE && compression != COMPRESSION_DEFLATE) return;
  if (tiff.tag<uint16_t>(TIFFTAG_FILLORDER) != FILLORDER_MSB2LSB) return;
  const bool tiled = TIFFIsTiled(tiff.get());
  const size_t room = (tiled ? TIFFTileSize64 : TIFFStripSize64)(tiff.get());
  const auto bytes = std::make_unique_for_overwrite<uint8_t[]>(room);
  for (const uint32_t block : block_numbers(tiff)) {
    if (is_sparse(tiff, block)) continue;
    const size_t start = TIFFGetStrileOffset(tiff.get(), block);
    if (start >= file.size()) refuse_truncated();
    const std::string_view stream = file.substr(start, TIFFGetStrileByteCount(tiff.get(), block));
    if (inflate_zlib(stream, bytes.get(), room) == 0) {
      refuse("the TIFF is truncated or damaged: its pixels do not decompress");
    }
  }
}

/// Reads the page that a handle is on.
class TiffReader {
 public:
  TiffReader(std::string_view file, TiffHandle& tiff) : file_(file), tiff_(tiff) {
    const auto format = tiff_.tag<uint16_t>(TIFFTAG_SAMPLEFORMAT);
    const auto compression = tiff_.tag<uint16_t>(TIFFTAG_COMPRESSION);
    bits_ = tiff_.tag<uint16_t>(TIFFTAG_BITSPERSAMPLE);
    raster_.width = tiff_.tag<uint32_t>(TIFFTAG_IMAGEWIDTH);
    raster_.height = tiff_.tag<uint32_t>(TIFFTAG_IMAGELENGTH);
    raster_.orientation = tiff_.tag<uint16_t>(TIFFTAG_ORIENTATION);
    raster_.lossy = compression == COMPRESSION_JPEG || compression == COMPRESSION_OJPEG;
    raster_.model = tiff_colour_model(tiff_);
    raster_.real = (format != SAMPLEFORMAT_UINT && format != SAMPLEFORMAT_VOID) || bits_ > 16;
    if (raster_.real) to_double_ = number_reader(format, bits_);
    if (bits_ < 1 || (raster_.real && (!to_double_ || raster_.model == ColourModel::palette))) {
      refuse("its {}-bit values are of an unsupported type. Save it with 8 or 16 bits", bits_);
    }
    if (!raster_.real) raster_.maximum = (1 << bits_) - 1;
    if (raster_.model == ColourModel::palette) raster_.palette = tiff_palette(tiff_, 1 << bits_);
    if (const std::string value(tiff_.text(TIFFTAG_GDAL_NODATA)); !value.empty()) {
      raster_.no_data = std::strtod(value.c_str(), nullptr);
      if (bits_ == 32 && format == SAMPLEFORMAT_IEEEFP) raster_.no_data = float(*raster_.no_data);
    }
    raster_.holes =
        compression != COMPRESSION_OJPEG &&
        std::ranges::any_of(block_numbers(tiff_), std::bind_front(is_sparse, std::cref(tiff_)));
    raster_.revised_image = raster_.holes || raster_.no_data;
    raster_.revised_mask = raster_.holes || raster_.no_data.value_or(0) != 0;

    const int bands = tiff_.tag<uint16_t>(TIFFTAG_SAMPLESPERPIXEL);
    raster_.alpha = bands > raster_.colours();
    if (bands != raster_.channels()) refuse_bands(bands);
    uint16_t extras = 0;
    uint16_t* kinds = nullptr;
    if (TIFFGetField(tiff_.get(), TIFFTAG_EXTRASAMPLES, &extras, &kinds) && extras > 0) {
      alpha_kind_ = kinds[0];
    }
    if (tiff_.tag<uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE) planes_ = bands;
    if (tiff_.tag<uint16_t>(TIFFTAG_PHOTOMETRIC) != PHOTOMETRIC_YCBCR) return;
    needs_rgba_ = compression != COMPRESSION_JPEG || planes_ > 1;
    tiff_.check(bits_ == 8 && !raster_.real && !raster_.alpha);
    if (!needs_rgba_) TIFFSetField(tiff_.get(), TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
  }

  const Raster& raster() const { return raster_; }

  void stream_rows(PixelSink& sink) {
    tiff_.start_pixels();
    if (needs_rgba_) return stream_converted_rows(sink);
    // Each plane has its own handle, so that it goes through its compressed strips once.
    std::deque<TiffHandle> others;
    for (int plane = 1; plane < planes_; ++plane) {
      TiffHandle& other = others.emplace_back(file_);
      other.check(TIFFSetSubDirectory(other.get(), TIFFCurrentDirOffset(tiff_.get())));
      other.start_pixels();
    }
    const int width = int(raster_.width), height = int(raster_.height);
    const bool tiled = TIFFIsTiled(tiff_.get());
    const int64_t block_width = tiled ? tiff_.tag<uint32_t>(TIFFTAG_TILEWIDTH) : width;
    const int64_t block_height = tiled ? tiff_.tag<uint32_t>(TIFFTAG_TILELENGTH) : 1;
    constexpr int64_t usual_tile = 4096;
    tiff_.check(block_width > 0 && block_width <= std::max<int64_t>(2 * width, usual_tile) &&
                block_height > 0 && block_height <= std::max<int64_t>(2 * height, usual_tile));
    const size_t stride = (block_width * (raster_.channels() / planes_) * bits_ + 7) / 8;
    tiff_.check(stride == (tiled ? TIFFTileRowSize64 : TIFFScanlineSize64)(tiff_.get()));
    check_deflate_sums(file_, tiff_);
    const size_t plane_size = stride * block_height;
    std::vector<uint8_t> block(plane_size * planes_);
    pixels_.resize(std::min<int64_t>(block_width, width) * raster_.channels());

    for (int top = 0; top < height; top += block_height) {
      for (int left = 0; left < width; left += block_width) {
        bool has_data = false;
        for (int plane = 0; plane < planes_; ++plane) {
          const TiffHandle& from = plane == 0 ? tiff_ : others[plane - 1];
          has_data |= read_block(from, left, top, plane, {&block[plane * plane_size], plane_size});
        }
        const int count = int(std::min<int64_t>(block_width, width - left));
        for (int y = top; y < std::min<int64_t>(top + block_height, height); ++y) {
          sink.put({pixels_of(&block[(y - top) * stride], plane_size, count), y, count, left});
          if (!has_data) sink.leave_out({nullptr, y, count, left});
        }
      }
    }
  }

 private:
  /// Reads a tile or a row. Returns false, and gives zeros, if the file leaves it out.
  bool read_block(const TiffHandle& from, int x, int y, int plane, std::span<uint8_t> to) const {
    TIFF* tiff = from.get();
    const bool tiled = TIFFIsTiled(tiff);
    if (raster_.holes && is_sparse(from, tiled ? TIFFComputeTile(tiff, x, y, 0, plane)
                                               : TIFFComputeStrip(tiff, y, plane))) {
      std::ranges::fill(to, 0);
      return false;
    }
    from.check((tiled ? TIFFReadTile(tiff, to.data(), x, y, 0, plane)
                      : TIFFReadScanline(tiff, to.data(), y, plane)) > 0);
    return true;
  }

  /// Only libtiff's RGBA interface undoes subsampled YCbCr, which old-style JPEG holds.
  void stream_converted_rows(PixelSink& sink) const {
    const size_t width = raster_.width;
    const auto pixels = std::make_unique_for_overwrite<uint32_t[]>(width * raster_.height);
    // Asking for the file's own orientation leaves the rows as they are stored.
    tiff_.check(TIFFReadRGBAImageOriented(tiff_.get(), width, raster_.height, pixels.get(),
                                          raster_.orientation, 1));
    std::vector<uint8_t> row(3 * width);
    for (int y = 0; y < raster_.height; ++y) {
      for (size_t k = 0; k < row.size(); ++k) row[k] = pixels[y * width + k / 3] >> (k % 3 * 8);
      sink.put({row.data(), y, int(width)});
    }
  }

  [[noreturn]] static void refuse_bands(int bands) {
    refuse(
        "it has {} bands, which are not just colour and alpha. Save the bands that you want as "
        "RGB or grey",
        bands);
  }

  /// One row of a block as whole, interleaved samples with straight alpha.
  const void* pixels_of(const uint8_t* row, size_t plane_size, int count) {
    if (raster_.real) return rebuild(row, plane_size, count, pixels_.data());
    const bool whole = bits_ == 8 || bits_ == 16;
    if (whole && planes_ == 1 && (!raster_.alpha || alpha_kind_ == EXTRASAMPLE_UNASSALPHA)) {
      return row;
    }
    const auto with_straight_alpha = [&](auto* pixels) {
      rebuild(row, plane_size, count, pixels);
      if (raster_.alpha) straighten_alpha(pixels, count);
      return pixels;
    };
    if (raster_.wide()) return with_straight_alpha(reinterpret_cast<uint16_t*>(pixels_.data()));
    return with_straight_alpha(reinterpret_cast<uint8_t*>(pixels_.data()));
  }

  template <class Sample>
  const void* rebuild(const uint8_t* row, size_t plane_size, int count, Sample* pixels) const {
    const size_t planes = planes_, total = size_t(count) * raster_.channels();
    for (size_t plane = 0; plane < planes; ++plane, row += plane_size) {
      for (size_t i = plane, k = 0; i < total; i += planes, ++k) {
        if constexpr (std::is_same_v<Sample, double>) {
          pixels[i] = to_double_(row + k * (bits_ / 8));
        } else if (bits_ == 8 * sizeof(Sample)) {
          std::memcpy(&pixels[i], row + k * sizeof(Sample), sizeof(Sample));
        } else {
          pixels[i] = packed_value(row, k, bits_);
        }
      }
    }
    return pixels;
  }

  template <class Sample>
  void straighten_alpha(Sample* pixel, int count) const {
    const int colours = raster_.colours();
    const uint32_t full = raster_.maximum;
    for (; count > 0; --count, pixel += colours + 1) {
      const uint32_t alpha = pixel[colours];
      if (alpha == 0 || alpha == full) continue;
      // OpenCV writes alpha without marking it. Shades in such a band may be infrared.
      if (alpha_kind_ == EXTRASAMPLE_UNSPECIFIED) refuse_bands(colours + 1);
      if (alpha_kind_ != EXTRASAMPLE_ASSOCALPHA) continue;
      for (int c = 0; c < colours; ++c) {
        pixel[c] = std::min(full, (pixel[c] * full + alpha / 2) / alpha);
      }
    }
  }

  std::string_view file_;
  TiffHandle& tiff_;
  Raster raster_;
  int bits_ = 8;
  int planes_ = 1;
  int alpha_kind_ = EXTRASAMPLE_UNSPECIFIED;
  ToDouble to_double_ = nullptr;
  bool needs_rgba_ = false;
  std::vector<double> pixels_;  // room for a row of samples of any type
};

/// Reads a GeoTIFF's internal mask, and tells the image's sink of its zeros.
class InternalMask final : public PixelSink {
 public:
  explicit InternalMask(PixelSink& image) : image_(image) {}

  void put(const PixelRun& run) override {
    for_each_pixel(raster(), run, [&](int i, const auto* samples) {
      if (samples[0] == 0) image_.leave_out({nullptr, run.y, 1, run.x + i});
    });
  }

 private:
  PixelSink& image_;
};

}  // namespace

void read_tiff(std::string_view file, PixelSink& sink) {
  TiffHandle tiff(file);
  const TiffPages pages = find_pages(tiff);
  if (pages.planes > 1) {
    refuse("it is a multi-page TIFF or a stack of {} planes. Save them as separate images",
           pages.planes);
  }
  TiffReader reader(file, tiff);
  Raster raster = reader.raster();
  raster.holes = raster.holes || pages.mask;
  if (!sink.begin(raster)) return;
  reader.stream_rows(sink);
  if (!pages.mask) return;
  TiffHandle mask_page(file);
  mask_page.check(TIFFSetDirectory(mask_page.get(), *pages.mask));
  TiffReader mask_reader(file, mask_page);
  InternalMask mask(sink);
  mask.begin(mask_reader.raster());
  mask_reader.stream_rows(mask);
}

}  // namespace chromatex
