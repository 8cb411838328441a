#include "image/image_files.hpp"

#include <jpeglib.h>

#include <algorithm>
#include <cstring>
#include <opencv2/imgcodecs.hpp>
#include <random>

#include "support/support.hpp"

namespace chromatex {
namespace {

/// `count` pixels from (x, y), of one plane or of all (-1), with the high bit first.
std::vector<uint8_t> packed_row(const Samples& samples, int x, int y, int count, int plane) {
  std::vector<uint8_t> bytes;
  size_t bit = 0;
  for (int i = 0; i < count * samples.channels; ++i) {
    if (plane >= 0 && i % samples.channels != plane) continue;
    const bool inside = y < samples.height && x + i / samples.channels < samples.width;
    const int value = inside ? samples.values[(y * samples.width + x) * samples.channels + i] : 0;
    for (int place = samples.bits - 1; place >= 0; --place, ++bit) {
      if (bit % 8 == 0) bytes.push_back(0);
      bytes.back() |= (value >> place & 1) << (7 - bit % 8);
    }
  }
  return bytes;
}

void write_tiff_pixels(TIFF* tiff, const Samples& samples, const TiffStyle& style) {
  const int width = style.tiled ? 16 : samples.width, height = style.tiled ? 16 : 1;
  for (int plane = 0; plane < (style.planar ? samples.channels : 1); ++plane) {
    for (int top = 0; top < samples.height; top += height) {
      for (int left = 0; left < samples.width; left += width) {
        if (style.tiled && int(TIFFComputeTile(tiff, left, top, 0, 0)) == style.sparse_tile)
          continue;
        std::vector<uint8_t> block;
        for (int y = top; y < top + height; ++y) {
          const auto row = packed_row(samples, left, y, width, style.planar ? plane : -1);
          block.insert(block.end(), row.begin(), row.end());
        }
        for (size_t i = 0; samples.bits == 16 && i < block.size(); i += 2) {
          const uint16_t native = block[i] << 8 | block[i + 1];
          std::memcpy(&block[i], &native, 2);
        }
        ASSERT_GT(style.tiled ? TIFFWriteTile(tiff, block.data(), left, top, 0, plane)
                              : TIFFWriteScanline(tiff, block.data(), top, plane),
                  0);
      }
    }
  }
}

}  // namespace

Samples noise_samples(int width, int height, int channels, int bits, unsigned seed) {
  Samples samples{width, height, channels, bits, std::vector<uint16_t>(width * height * channels)};
  std::mt19937 random(seed);
  for (uint16_t& value : samples.values) value = random() >> (32 - bits);
  return samples;
}

Samples widened(Samples samples) {
  samples.bits = 16;
  for (uint16_t& value : samples.values) value *= 257;
  return samples;
}

std::vector<uint8_t> as_rgb(const Samples& samples) {
  std::vector<uint8_t> rgb;
  for (const uint16_t value : samples.values) rgb.insert(rgb.end(), 3 / samples.channels, value);
  return rgb;
}

std::string png_file(const Samples& samples, const PngStyle& style) {
  std::string file;
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
  png_infop info = png_create_info_struct(png);
  const auto append = [](png_structp writer, png_bytep bytes, size_t size) {
    if (size > 0) static_cast<std::string*>(png_get_io_ptr(writer))->append(bytes, bytes + size);
  };
  png_set_write_fn(png, &file, append, [](png_structp) {});
  png_set_compression_buffer_size(png, 500);
  png_set_check_for_invalid_index(png, 0);
  const int type = !style.palette.empty() ? PNG_COLOR_TYPE_PALETTE
                                          : (samples.channels > 2 ? PNG_COLOR_MASK_COLOR : 0) |
                                                (samples.channels % 2 ? 0 : PNG_COLOR_MASK_ALPHA);
  png_set_IHDR(png, info, samples.width, samples.height, samples.bits, type, style.interlaced, 0,
               0);
  png_set_filter(png, 0, style.filters);
  if (!style.palette.empty()) png_set_PLTE(png, info, style.palette.data(), style.palette.size());
  if (!style.palette_alpha.empty()) {
    png_set_tRNS(png, info, style.palette_alpha.data(), style.palette_alpha.size(), nullptr);
  }
  const png_color_16 key{0, 0, 0, 0, uint16_t(style.transparent_grey)};
  if (style.transparent_grey >= 0) png_set_tRNS(png, info, nullptr, 0, &key);
  png_write_info(png, info);
  for (const auto& [name, data] : style.chunks) {
    png_write_chunk(png, png_const_bytep(name.data()), png_const_bytep(data.data()), data.size());
  }
  for (int pass = png_set_interlace_handling(png); pass > 0; --pass) {
    for (int y = 0; y < samples.height; ++y) {
      png_write_row(png, packed_row(samples, 0, y, samples.width, -1).data());
    }
  }
  png_write_end(png, nullptr);
  png_destroy_write_struct(&png, &info);
  return file;
}

Samples one_row(int channels, int bits, const std::vector<uint16_t>& values) {
  return {int(values.size()) / channels, 1, channels, bits, values};
}

FileBytes greys(const std::vector<uint16_t>& values) { return as_rgb(one_row(1, 8, values)); }

std::string raw_tiff_file(std::map<int, uint32_t> tags, const std::string& strip) {
  tags[TIFFTAG_STRIPOFFSETS] = 8;
  tags[TIFFTAG_STRIPBYTECOUNTS] = strip.size();
  std::string file = little_endian({0x2A4949, uint32_t(8 + strip.size())}) + strip;
  file += {char(tags.size()), '\0'};
  for (const auto [tag, value] : tags) file += little_endian({tag | 0x40000U, 1, value});
  return file + little_endian({0});
}

std::string bmp_file(int width, int height, int bits, int compression,
                     const std::vector<uint32_t>& table, const std::string& pixels) {
  const auto count = uint32_t(table.size());
  return "BM" +
         little_endian({0, 0, 54 + 4 * count, 40, uint32_t(width), uint32_t(height),
                        uint32_t(bits << 16 | 1), uint32_t(compression), 0, 0, 0,
                        bits <= 8 ? count : 0, 0}) +
         little_endian(table) + pixels;
}

std::string tiff_file(const Samples& samples, const TiffStyle& style) {
  return tiff_pages_file({{samples, style}});
}

std::string tiff_pages_file(const std::vector<std::pair<Samples, TiffStyle>>& pages) {
  const Scratch scratch;
  TIFF* tiff = TIFFOpen((scratch / "a.tif").c_str(), pages[0].second.mode);
  for (const auto& [samples, style] : pages) {
    const std::vector<std::pair<int, int>> tags{
        {TIFFTAG_SUBFILETYPE, style.subfile_type},
        {TIFFTAG_IMAGEWIDTH, samples.width},
        {TIFFTAG_IMAGELENGTH, samples.height},
        {TIFFTAG_BITSPERSAMPLE, samples.bits},
        {TIFFTAG_SAMPLESPERPIXEL, samples.channels},
        {TIFFTAG_SAMPLEFORMAT, style.format},
        {TIFFTAG_PHOTOMETRIC, style.photometric},
        {TIFFTAG_COMPRESSION, style.compression},
        {TIFFTAG_ORIENTATION, style.orientation},
        {TIFFTAG_PLANARCONFIG, style.planar ? PLANARCONFIG_SEPARATE : PLANARCONFIG_CONTIG},
        {style.tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, 16}};
    for (const auto& [tag, value] : tags) TIFFSetField(tiff, tag, value);
    if (style.tiled) TIFFSetField(tiff, TIFFTAG_TILEWIDTH, 16);
    if (style.compression == COMPRESSION_JPEG) {
      TIFFSetField(tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    }
    const uint16_t extra = style.extra;
    if (style.extra >= 0) TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, 1, &extra);
    const uint16_t* map = style.grey_map.data();
    if (!style.grey_map.empty()) TIFFSetField(tiff, TIFFTAG_COLORMAP, map, map, map);
    if (style.description) TIFFSetField(tiff, TIFFTAG_IMAGEDESCRIPTION, style.description);
    if (style.no_data) {
      static std::string name = "NoData";
      const TIFFFieldInfo field{TIFFTAG_GDAL_NODATA, -1, -1, TIFF_ASCII,
                                FIELD_CUSTOM,        1,  0,  name.data()};
      TIFFMergeFieldInfo(tiff, &field, 1);
      TIFFSetField(tiff, TIFFTAG_GDAL_NODATA, style.no_data);
    }
    write_tiff_pixels(tiff, samples, style);
    TIFFWriteDirectory(tiff);
  }
  TIFFClose(tiff);
  return read_file(scratch / "a.tif");
}

std::string jpeg_file(const Samples& samples, const std::string& app1, bool progressive) {
  jpeg_compress_struct jpeg{};
  jpeg_error_mgr errors{};
  jpeg.err = jpeg_std_error(&errors);
  jpeg_create_compress(&jpeg);
  unsigned char* bytes = nullptr;
  unsigned long size = 0;
  jpeg_mem_dest(&jpeg, &bytes, &size);
  jpeg.image_width = samples.width;
  jpeg.image_height = samples.height;
  jpeg.input_components = samples.channels;
  jpeg.in_color_space = samples.channels == 1   ? JCS_GRAYSCALE
                        : samples.channels == 3 ? JCS_RGB
                                                : JCS_CMYK;
  jpeg_set_defaults(&jpeg);
  jpeg_set_quality(&jpeg, 100, TRUE);
  if (progressive) jpeg_simple_progression(&jpeg);
  jpeg_start_compress(&jpeg, TRUE);
  if (!app1.empty()) {
    jpeg_write_marker(&jpeg, JPEG_APP0 + 1, reinterpret_cast<const JOCTET*>(app1.data()),
                      app1.size());
  }
  for (int y = 0; y < samples.height; ++y) {
    std::vector<uint8_t> row = packed_row(samples, 0, y, samples.width, -1);
    JSAMPROW start = row.data();
    jpeg_write_scanlines(&jpeg, &start, 1);
  }
  jpeg_finish_compress(&jpeg);
  jpeg_destroy_compress(&jpeg);
  std::string file(bytes, bytes + size);
  std::free(bytes);
  return file;
}

std::string opencv_file(const Samples& samples, const std::string& extension,
                        const std::vector<int>& settings) {
  std::vector<uint8_t> bgr(samples.values.begin(), samples.values.end()), file;
  for (size_t i = 0; samples.channels > 2 && i < bgr.size(); i += samples.channels) {
    std::swap(bgr[i], bgr[i + 2]);
  }
  bgr.push_back(0);  // the Sun raster encoder reads a byte past a row of odd length
  cv::imencode(extension,
               cv::Mat(samples.height, samples.width, CV_8UC(samples.channels), bgr.data()), file,
               settings);
  return {file.begin(), file.end()};
}

std::string exif_block(int orientation) {
  return big_endian({0x4D4D002A, 10, 1, 0x01120003, 1, uint32_t(orientation) << 16, 0});
}

std::string big_endian(const std::vector<uint32_t>& fields) {
  std::string bytes;
  for (const uint32_t field : fields) {
    for (const int shift : {24, 16, 8, 0}) bytes += char(field >> shift);
  }
  return bytes;
}

std::string little_endian(const std::vector<uint32_t>& fields) {
  std::string bytes = big_endian({fields.rbegin(), fields.rend()});
  std::ranges::reverse(bytes);
  return bytes;
}

}  // namespace chromatex
