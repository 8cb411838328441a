#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

// What the readers of all formats have in common. A reader passes on samples as they are stored, a
// run at a time, so that no second copy of the image is ever held.
namespace chromatex {

enum class ColourModel { grey, inverted_grey, palette, rgb, bgr, cmyk, inverted_cmyk };

struct Raster {
  int64_t width = 0;  // as stored, before any rotation
  int64_t height = 0;
  int orientation = 1;  // as in TIFF and Exif, 1 to 8
  ColourModel model = ColourModel::rgb;
  bool alpha = false;  // a last sample in each pixel, zero where it is transparent
  bool lossy = false;
  int maximum = 255;                            // past 255, samples are uint16_t
  std::vector<std::array<uint8_t, 4>> palette;  // red, green, blue, alpha

  int colours() const { return model >= ColourModel::cmyk ? 4 : model >= ColourModel::rgb ? 3 : 1; }
  int channels() const { return colours() + alpha; }
  bool wide() const { return maximum > 255; }
  size_t pixel_bytes() const { return size_t(channels()) * (wide() ? 2 : 1); }
  /// All 16 bits are declared, which says nothing of how many are used.
  bool sixteen_bit() const { return maximum == 65535 && model != ColourModel::palette; }
};

void check_pixel_limit(const Raster& raster);

/// `count` pixels of stored row `y`, which belong in columns x, x + step, ...
struct PixelRun {
  const void* samples;
  int y;
  int count;
  int x = 0;
  int step = 1;
};

class PixelSink {
 public:
  virtual ~PixelSink() = default;
  /// Refuses a size past the pixel limit. Returns whether the pixels are wanted.
  bool begin(Raster raster);
  virtual void put(const PixelRun& run) = 0;

  const Raster& raster() const { return raster_; }
  /// As the user sees it.
  int width() const { return int(turned() ? raster_.height : raster_.width); }
  int height() const { return int(turned() ? raster_.width : raster_.height); }

 protected:
  virtual bool prepare() = 0;

  /// Where a run starts in the upright image, and the distance between its pixels.
  struct Placement {
    ptrdiff_t first;
    ptrdiff_t step;
  };
  Placement place(const PixelRun& run) const;

 private:
  bool turned() const { return raster_.orientation > 4; }

  Raster raster_;
};

void read_png(std::string_view file, PixelSink& sink);
void read_jpeg(std::string_view file, PixelSink& sink);
void read_tiff(std::string_view file, PixelSink& sink);
void read_webp(std::string_view file, PixelSink& sink);
void read_bmp(std::string_view file, PixelSink& sink);
void read_pnm(std::string_view file, PixelSink& sink);
void read_sun_raster(std::string_view file, PixelSink& sink);

enum class ByteOrder { little, big };

/// An unsigned field of up to four bytes. Refuses a file that ends before it.
uint32_t field_at(std::string_view file, size_t offset, int size, ByteOrder order);

/// The orientation in an Exif block, with or without its "Exif" prefix; 1 if there is none.
int exif_orientation(std::string_view exif);

/// How many bytes a zlib stream gave; 0 if it is damaged or needs more `room`.
size_t inflate_zlib(std::string_view stream, uint8_t* bytes, size_t room);

[[noreturn]] void refuse_truncated();
[[noreturn]] void refuse_animation(size_t frames);

}  // namespace chromatex
