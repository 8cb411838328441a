// jpeglib.h needs FILE.
#include <cstdio>

#include <jpeglib.h>
// After jpeglib.h, whose settings choose the messages.
#include <jerror.h>

#include <csetjmp>

#include "core/error.hpp"
#include "image/formats/raster.hpp"

namespace chromatex {
namespace {

class JpegReader {
 public:
  JpegReader() {
    jpeg_.err = jpeg_std_error(&errors_);
    jpeg_.client_data = this;
    errors_.error_exit = on_error;
    errors_.emit_message = on_message;
  }
  JpegReader(const JpegReader&) = delete;
  JpegReader& operator=(const JpegReader&) = delete;
  ~JpegReader() { jpeg_destroy_decompress(&jpeg_); }

  Raster read_layout(std::string_view file) {
    guarded([&] {
      jpeg_create_decompress(&jpeg_);
      jpeg_mem_src(&jpeg_, reinterpret_cast<const uint8_t*>(file.data()), file.size());
      jpeg_save_markers(&jpeg_, JPEG_APP0 + 1, 0xFFFF);
      jpeg_read_header(&jpeg_, TRUE);
    });
    Raster raster;
    raster.width = jpeg_.image_width;
    raster.height = jpeg_.image_height;
    raster.lossy = true;
    if (jpeg_.out_color_space == JCS_GRAYSCALE) {
      raster.model = ColourModel::grey;
    } else if (jpeg_.out_color_space == JCS_CMYK) {
      raster.model = ColourModel::inverted_cmyk;  // Adobe's way, which all writers follow
    } else if (jpeg_.out_color_space != JCS_RGB) {
      refuse("it has {} bands. Save it as RGB or grey", jpeg_.num_components);
    }
    for (auto* marker = jpeg_.marker_list; marker != nullptr; marker = marker->next) {
      const std::string_view data(reinterpret_cast<const char*>(marker->data), marker->data_length);
      if (!data.starts_with("Exif")) continue;
      raster.orientation = exif_orientation(data);
      break;
    }
    return raster;
  }

  void stream_rows(PixelSink& sink) {
    std::vector<uint8_t> samples(jpeg_.image_width * sink.raster().pixel_bytes());
    in_pixels_ = true;
    guarded([&] {
      jpeg_start_decompress(&jpeg_);
      for (JSAMPROW row = samples.data(); jpeg_.output_scanline < jpeg_.output_height;) {
        const int y = int(jpeg_.output_scanline);
        jpeg_read_scanlines(&jpeg_, &row, 1);
        sink.put({row, y, int(jpeg_.output_width)});
      }
      jpeg_finish_decompress(&jpeg_);
    });
  }

 private:
  /// libjpeg leaves by longjmp, so `calls` must hold nothing with a destructor.
  template <class Calls>
  void guarded(Calls calls) {
    if (setjmp(return_point_)) refuse_with_last_message();
    calls();
  }

  [[noreturn]] void refuse_with_last_message() {
    if (errors_.msg_code == JWRN_JPEG_EOF) refuse_truncated();
    if (errors_.msg_code == JERR_OUT_OF_MEMORY) throw std::bad_alloc();
    std::array<char, JMSG_LENGTH_MAX> text{};
    errors_.format_message(reinterpret_cast<j_common_ptr>(&jpeg_), text.data());
    refuse("the JPEG is damaged or of an unsupported kind: {}", text.data());
  }

  static void on_error(j_common_ptr jpeg) {
    std::longjmp(static_cast<JpegReader*>(jpeg->client_data)->return_point_, 1);
  }

  // libjpeg only warns of damage, and makes up the pixels. A few warnings leave them untouched.
  static void on_message(j_common_ptr jpeg, int level) {
    const int code = jpeg->err->msg_code;
    const bool in_pixels = static_cast<JpegReader*>(jpeg->client_data)->in_pixels_;
    const bool harmless = code == JWRN_JFIF_MAJOR || code == JWRN_NOT_SEQUENTIAL ||
                          (code == JWRN_EXTRANEOUS_DATA && !in_pixels);
    if (level < 0 && !harmless) on_error(jpeg);
  }

  jpeg_decompress_struct jpeg_{};
  jpeg_error_mgr errors_{};
  std::jmp_buf return_point_{};
  bool in_pixels_ = false;
};

}  // namespace

void read_jpeg(std::string_view file, PixelSink& sink) {
  JpegReader reader;
  if (sink.begin(reader.read_layout(file))) reader.stream_rows(sink);
}

}  // namespace chromatex
