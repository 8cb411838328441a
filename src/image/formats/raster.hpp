#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

// The parts shared by the readers of formats that are decoded whole. A reader describes the file as
// a Raster, then passes its stored samples to a PixelSink, so that no second copy is ever held.
namespace chromatex {

enum class ColourModel { grey, inverted_grey, palette, rgb, bgr, cmyk, inverted_cmyk };

using Rgba = std::array<uint8_t, 4>;

/// How a file stores its pixels.
struct Raster {
  int64_t width = 0;  // as stored, before any rotation
  int64_t height = 0;
  int orientation = 1;  // as in TIFF and Exif, 1 to 8
  ColourModel model = ColourModel::rgb;
  int maximum = 255;   // above 255, samples are uint16_t
  bool real = false;   // samples are doubles with no known range, which suits only a mask
  bool alpha = false;  // each pixel has a last sample, which is zero where it is transparent
  bool holes = false;  // the reader may call leave_out()
  bool lossy = false;
  std::optional<double> no_data;  // the value of pixels that are outside
  std::vector<Rgba> palette;
  /// Whether version 0.1.0 got other pixels from this file, read as an image and read as a mask.
  bool revised_image = false;
  bool revised_mask = false;

  int colours() const { return model >= ColourModel::cmyk ? 4 : model >= ColourModel::rgb ? 3 : 1; }
  int channels() const { return colours() + alpha; }
  bool wide() const { return maximum > 255; }
  size_t pixel_bytes() const { return size_t(channels()) * (wide() ? 2 : 1); }
  /// The file declares 16 bits, though it may use fewer.
  bool sixteen_bit() const { return maximum == 65535 && model != ColourModel::palette; }
  /// Refuses an index that the palette lacks.
  const Rgba& colour(size_t index) const;
};

/// Refuses an empty image, and throws TooLarge for one past the pixel limit.
void check_pixel_limit(const Raster& raster);

/// `count` pixels of stored row `y`, which belong in columns x, x + step, ...
struct PixelRun {
  const void* samples;
  int y;
  int count;
  int x = 0;
  int step = 1;
};

/// Calls visit(i, samples) for each pixel of a run of whole-number samples.
template <class Visit>
void for_each_pixel(const Raster& raster, const PixelRun& run, Visit visit) {
  const auto walk = [&, channels = raster.channels()](const auto* samples) {
    for (int i = 0; i < run.count; ++i, samples += channels) visit(i, samples);
  };
  if (raster.wide()) return walk(static_cast<const uint16_t*>(run.samples));
  walk(static_cast<const uint8_t*>(run.samples));
}

/// Takes what a reader decodes. This base class takes only the header.
class PixelSink {
 public:
  virtual ~PixelSink() = default;
  /// Checks the pixel limit. Returns whether the pixels are wanted.
  bool begin(Raster raster);
  virtual void put(const PixelRun& /*run*/) {}
  /// Marks a run, which needs no samples, as outside the image. No put() of it may follow.
  virtual void leave_out(const PixelRun& /*run*/) {}

  const Raster& raster() const { return raster_; }
  /// The size once the image is upright.
  int width() const { return int(transposed() ? raster_.height : raster_.width); }
  int height() const { return int(transposed() ? raster_.width : raster_.height); }

 protected:
  virtual bool wants_pixels() { return false; }

  /// Where a run starts in the upright image, and the distance between its pixels.
  struct Placement {
    ptrdiff_t first;
    ptrdiff_t step;
  };
  Placement place(const PixelRun& run) const;

  Raster raster_;

 private:
  bool transposed() const { return raster_.orientation > 4; }
};

void read_png(std::string_view file, PixelSink& sink);
void read_jpeg(std::string_view file, PixelSink& sink);
void read_tiff(std::string_view file, PixelSink& sink);
void read_webp(std::string_view file, PixelSink& sink);
void read_bmp(std::string_view file, PixelSink& sink);
void read_pnm(std::string_view file, PixelSink& sink);
void read_sun_raster(std::string_view file, PixelSink& sink);

/// The reader for a file that starts with these bytes. Refuses an unknown format.
using Reader = void (*)(std::string_view file, PixelSink& sink);
Reader reader_for(std::string_view start);

bool is_tiff(std::string_view start);

enum class ByteOrder { little, big };

/// An unsigned field of up to four bytes. Refuses a file that ends before it.
uint32_t field_at(std::string_view file, size_t offset, int size, ByteOrder order);

/// Value `index` of a row of values of up to 16 bits, packed with the highest bit first.
inline unsigned packed_value(const void* row, size_t index, int bits) {
  const size_t end = (index + 1) * bits;
  unsigned window = 0;
  for (size_t at = index * bits / 8; at < (end + 7) / 8; ++at) {
    window = window << 8 | static_cast<const uint8_t*>(row)[at];
  }
  return (window >> (-end & 7)) & ((1U << bits) - 1);
}

/// The orientation in an Exif block, with or without its "Exif" prefix; 1 if there is none.
int exif_orientation(std::string_view exif);

/// The number of bytes that a zlib stream gave; 0 if it is damaged or needs more `room`.
size_t inflate_zlib(std::string_view stream, uint8_t* bytes, size_t room);

[[noreturn]] void refuse_truncated();
[[noreturn]] void refuse_animation(size_t frames);

}  // namespace chromatex
