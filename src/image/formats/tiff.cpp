#include <algorithm>
#include <cstring>
#include <deque>

#include "core/error.hpp"
#include "image/formats/raster.hpp"
#include "image/formats/tiff_handle.hpp"

namespace chromatex {
namespace {

// Previews and the smaller levels of a pyramid are not pages.
void check_single_page(std::string_view file) {
  const TiffHandle tiff(file);
  const auto reduced = [&] {
    return tiff.tag<uint32_t>(TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE;
  };
  if (reduced()) refuse("it starts with a preview, as camera raw files do. Export it as PNG");
  bool more = tiff.tag<uint32_t>(TIFFTAG_IMAGEDEPTH) > 1;
  while (!more && !TIFFLastDirectory(tiff.get())) {
    tiff.check(TIFFReadDirectory(tiff.get()));
    more = !reduced();
  }
  if (more) refuse("it is a multi-page TIFF. Save the pages as separate images");
}

ColourModel tiff_colour_model(const TiffHandle& tiff) {
  const auto photometric = tiff.tag<uint16_t>(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
  if (photometric == PHOTOMETRIC_MINISBLACK) return ColourModel::grey;
  if (photometric == PHOTOMETRIC_MINISWHITE) return ColourModel::inverted_grey;
  if (photometric == PHOTOMETRIC_PALETTE) return ColourModel::palette;
  if (photometric == PHOTOMETRIC_RGB) return ColourModel::rgb;
  if (photometric == PHOTOMETRIC_SEPARATED &&
      tiff.tag<uint16_t>(TIFFTAG_INKSET, INKSET_CMYK) == INKSET_CMYK) {
    return ColourModel::cmyk;
  }
  if (photometric == PHOTOMETRIC_YCBCR &&
      tiff.tag<uint16_t>(TIFFTAG_COMPRESSION) == COMPRESSION_JPEG &&
      tiff.tag<uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_CONTIG) {
    TIFFSetField(tiff.get(), TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    return ColourModel::rgb;
  }
  refuse("its colours are not RGB, grey, palette or CMYK (TIFF photometric {}). Save it as RGB",
         photometric);
}

std::vector<std::array<uint8_t, 4>> tiff_palette(const TiffHandle& tiff, size_t size) {
  std::array<uint16_t*, 3> maps{};
  tiff.check(TIFFGetField(tiff.get(), TIFFTAG_COLORMAP, &maps[0], &maps[1], &maps[2]));
  // Entries should have 16 bits, but some writers leave them at 8.
  const bool wide = std::ranges::any_of(
      maps, [&](const uint16_t* map) { return *std::max_element(map, map + size) > 255; });
  std::vector<std::array<uint8_t, 4>> palette(size, {0, 0, 0, 255});
  for (size_t i = 0; i < size; ++i) {
    for (int c = 0; c < 3; ++c) palette[i][c] = maps[c][i] >> (wide ? 8 : 0);
  }
  return palette;
}

// libtiff stops inflating when it has enough bytes, and so often never sees the checksum.
void check_deflate_sums(std::string_view file, const TiffHandle& tiff) {
  const auto compression = tiff.tag<uint16_t>(TIFFTAG_COMPRESSION);
  if (compression != COMPRESSION_ADOBE_DEFLATE && compression != COMPRESSION_DEFLATE) return;
  if (tiff.tag<uint16_t>(TIFFTAG_FILLORDER) != FILLORDER_MSB2LSB) return;
  const bool tiled = TIFFIsTiled(tiff.get());
  const size_t room = (tiled ? TIFFTileSize64 : TIFFStripSize64)(tiff.get());
  const auto bytes = std::make_unique_for_overwrite<uint8_t[]>(room);
  const uint32_t blocks = (tiled ? TIFFNumberOfTiles : TIFFNumberOfStrips)(tiff.get());
  for (uint32_t block = 0; block < blocks; ++block) {
    const size_t start = TIFFGetStrileOffset(tiff.get(), block);
    if (start >= file.size()) refuse_truncated();
    const std::string_view stream = file.substr(start, TIFFGetStrileByteCount(tiff.get(), block));
    if (inflate_zlib(stream, bytes.get(), room) == 0) {
      refuse("the TIFF is truncated or damaged: its pixels do not decompress");
    }
  }
}

class TiffReader {
 public:
  explicit TiffReader(std::string_view file) : file_(file), tiff_(handles_.emplace_back(file)) {
    const auto format = tiff_.tag<uint16_t>(TIFFTAG_SAMPLEFORMAT);
    bits_ = tiff_.tag<uint16_t>(TIFFTAG_BITSPERSAMPLE);
    if ((format != SAMPLEFORMAT_UINT && format != SAMPLEFORMAT_VOID) || bits_ < 1 || bits_ > 16) {
      refuse(
          "it holds {}-bit {} values, whose range is unknown. Save it with 8 or 16 unsigned bits",
          bits_,
          format == SAMPLEFORMAT_INT    ? "signed"
          : format == SAMPLEFORMAT_UINT ? "integer"
                                        : "floating-point");
    }
    raster_.width = tiff_.tag<uint32_t>(TIFFTAG_IMAGEWIDTH);
    raster_.height = tiff_.tag<uint32_t>(TIFFTAG_IMAGELENGTH);
    raster_.orientation = tiff_.tag<uint16_t>(TIFFTAG_ORIENTATION);
    raster_.maximum = (1 << bits_) - 1;
    raster_.lossy = tiff_.tag<uint16_t>(TIFFTAG_COMPRESSION) == COMPRESSION_JPEG;
    raster_.model = tiff_colour_model(tiff_);
    if (raster_.model == ColourModel::palette) raster_.palette = tiff_palette(tiff_, 1 << bits_);

    const int bands = tiff_.tag<uint16_t>(TIFFTAG_SAMPLESPERPIXEL);
    raster_.alpha = bands > raster_.colours();
    if (bands != raster_.channels()) refuse_bands(bands);
    uint16_t extras = 0;
    uint16_t* kinds = nullptr;
    if (TIFFGetField(tiff_.get(), TIFFTAG_EXTRASAMPLES, &extras, &kinds) && extras > 0) {
      alpha_kind_ = kinds[0];
    }
    if (tiff_.tag<uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE) planes_ = bands;
  }

  const Raster& raster() const { return raster_; }

  void stream_rows(PixelSink& sink) {
    // A handle a plane, so that each goes through its compressed strips once.
    while (int(handles_.size()) < planes_) handles_.emplace_back(file_);
    for (TiffHandle& handle : handles_) handle.start_pixels();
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
        for (int plane = 0; plane < planes_; ++plane) {
          TIFF* from = handles_[plane].get();
          uint8_t* to = &block[plane * plane_size];
          handles_[plane].check((tiled ? TIFFReadTile(from, to, left, top, 0, plane)
                                       : TIFFReadScanline(from, to, top, plane)) > 0);
        }
        const int count = int(std::min<int64_t>(block_width, width - left));
        for (int y = top; y < std::min<int64_t>(top + block_height, height); ++y) {
          sink.put({pixels_of(&block[(y - top) * stride], plane_size, count), y, count, left});
        }
      }
    }
  }

 private:
  [[noreturn]] static void refuse_bands(int bands) {
    refuse(
        "it has {} bands, which are not just colour and alpha. Save the bands that you want as "
        "RGB or grey",
        bands);
  }

  /// One row of a block as whole, interleaved samples with straight alpha.
  const void* pixels_of(const uint8_t* row, size_t plane_size, int count) {
    const bool whole = bits_ == 8 || bits_ == 16;
    if (whole && planes_ == 1 && (!raster_.alpha || alpha_kind_ == EXTRASAMPLE_UNASSALPHA)) {
      return row;
    }
    if (raster_.wide()) return rebuild(row, plane_size, count, pixels_.data());
    return rebuild(row, plane_size, count, reinterpret_cast<uint8_t*>(pixels_.data()));
  }

  template <class Sample>
  const void* rebuild(const uint8_t* row, size_t plane_size, int count, Sample* pixels) const {
    const size_t planes = planes_, total = size_t(count) * raster_.channels();
    for (size_t plane = 0; plane < planes; ++plane, row += plane_size) {
      if (bits_ == 8 * sizeof(Sample)) {
        for (size_t i = plane, at = 0; i < total; i += planes, at += sizeof(Sample)) {
          std::memcpy(&pixels[i], row + at, sizeof(Sample));
        }
        continue;
      }
      uint32_t window = 0;  // its low `held` bits are unread
      const uint8_t* next = row;
      int held = 0;
      for (size_t i = plane; i < total; i += planes) {
        for (; held < bits_; held += 8) window = window << 8 | *next++;
        held -= bits_;
        pixels[i] = (window >> held) & raster_.maximum;
      }
    }
    if (raster_.alpha) straighten_alpha(pixels, count);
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
  std::deque<TiffHandle> handles_;
  TiffHandle& tiff_;
  Raster raster_;
  int bits_ = 8;
  int planes_ = 1;
  int alpha_kind_ = EXTRASAMPLE_UNSPECIFIED;
  std::vector<uint16_t> pixels_;
};

}  // namespace

void read_tiff(std::string_view file, PixelSink& sink) {
  check_single_page(file);
  TiffReader reader(file);
  if (sink.begin(reader.raster())) reader.stream_rows(sink);
}

}  // namespace chromatex
