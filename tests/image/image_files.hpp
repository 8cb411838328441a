#pragma once

#include <png.h>
#include <tiffio.h>

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "image/image.hpp"

// Writers of image files, through the formats' own libraries.
namespace chromatex {

/// Interleaved samples, one to an element whatever their depth.
struct Samples {
  int width = 0;
  int height = 0;
  int channels = 3;
  int bits = 8;
  std::vector<uint16_t> values;
};

Samples noise_samples(int width, int height, int channels, int bits = 8, unsigned seed = 1);

/// Each 8-bit value times 257.
Samples widened(Samples samples);

/// What 8-bit grey or RGB samples should decode to.
std::vector<uint8_t> as_rgb(const Samples& samples);

struct PngStyle {
  bool interlaced = false;
  int filters = PNG_ALL_FILTERS;
  std::vector<png_color> palette = {};
  std::vector<uint8_t> palette_alpha = {};
  int transparent_grey = -1;
  std::vector<std::pair<std::string, std::string>> chunks = {};
};
std::string png_file(const Samples& samples, const PngStyle& style = {});

struct TiffStyle {
  int photometric = PHOTOMETRIC_RGB;
  int compression = COMPRESSION_NONE;
  bool planar = false;
  bool tiled = false;
  const char* mode = "w";
  int extra = -1;  // the kind of the last sample
  int format = SAMPLEFORMAT_UINT;
  int orientation = 1;
  std::vector<uint16_t> grey_map = {};
  int subfile_type = 0;
  const char* description = nullptr;
  const char* no_data = nullptr;
  int sparse_tile = -1;  // the number of a tile that is left out of the file
};
std::string tiff_file(const Samples& samples, const TiffStyle& style = {});
std::string tiff_pages_file(const std::vector<std::pair<Samples, TiffStyle>>& pages);

/// A TIFF of one strip, with each tag as one 32-bit value. `strip` starts at byte 8.
std::string raw_tiff_file(std::map<int, uint32_t> tags, const std::string& strip);

/// A BMP with a 40-byte header. `table` holds its palette or its bit fields.
std::string bmp_file(int width, int height, int bits, int compression,
                     const std::vector<uint32_t>& table, const std::string& pixels);

/// One row of pixels.
Samples one_row(int channels, int bits, const std::vector<uint16_t>& values);

using FileBytes = std::vector<uint8_t>;

/// The RGB bytes of grey pixels.
FileBytes greys(const std::vector<uint16_t>& values);

/// At quality 100. Four channels are CMYK as Adobe stores it.
std::string jpeg_file(const Samples& samples, const std::string& app1 = "",
                      bool progressive = false);

/// Of 8 bits.
std::string opencv_file(const Samples& samples, const std::string& extension,
                        const std::vector<int>& settings = {});

/// A block that holds only an orientation.
std::string exif_block(int orientation);

/// Four bytes for each.
std::string big_endian(const std::vector<uint32_t>& fields);
std::string little_endian(const std::vector<uint32_t>& fields);

}  // namespace chromatex
