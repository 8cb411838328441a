#include "image/encode.hpp"

// jpeglib.h needs FILE.
#include <cstdio>

#include <jpeglib.h>
#include <png.h>

#include <cstdlib>

#include "core/error.hpp"

namespace chromatex {

std::string encode_png(const ImageView& image) {
  png_image png{};
  png.version = PNG_IMAGE_VERSION;
  png.width = image.width;
  png.height = image.height;
  png.format = PNG_FORMAT_RGB;
  png.flags = PNG_IMAGE_FLAG_FAST;
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(png);
  std::string bytes(size, '\0');
  const auto stride = static_cast<png_int_32>(3 * image.stride);
  if (png_image_write_to_memory(&png, bytes.data(), &size, 0, image.rgb, stride, nullptr) == 0) {
    fail("cannot encode {} x {} pixels as PNG", image.width, image.height);
  }
  bytes.resize(size);
  return bytes;
}

std::string encode_jpeg(const ImageView& image, int quality) {
  // libjpeg would end the program.
  if (std::min(image.width, image.height) < 1 ||
      std::max(image.width, image.height) > JPEG_MAX_DIMENSION) {
    fail("cannot encode {} x {} pixels as JPEG", image.width, image.height);
  }
  jpeg_compress_struct jpeg{};
  jpeg_error_mgr errors{};
  jpeg.err = jpeg_std_error(&errors);
  jpeg_create_compress(&jpeg);
  unsigned char* buffer = nullptr;
  unsigned long size = 0;
  jpeg_mem_dest(&jpeg, &buffer, &size);
  jpeg.image_width = image.width;
  jpeg.image_height = image.height;
  jpeg.input_components = 3;
  jpeg.in_color_space = JCS_RGB;
  jpeg_set_defaults(&jpeg);
  jpeg_set_quality(&jpeg, quality, TRUE);
  jpeg_start_compress(&jpeg, TRUE);
  for (int y = 0; y < image.height; ++y) {
    auto* row = const_cast<uint8_t*>(image.row(y));
    jpeg_write_scanlines(&jpeg, &row, 1);
  }
  jpeg_finish_compress(&jpeg);
  jpeg_destroy_compress(&jpeg);
  std::string bytes(buffer, buffer + size);
  std::free(buffer);
  return bytes;
}

}  // namespace chromatex
