// jpeglib.h needs FILE.
#include <cstdio>

#include <jpeglib.h>
// After jpeglib.h, whose settings choose the messages.
#include <jerror.h>

#include <algorithm>
#include <csetjmp>

#include "core/error.hpp"
#include "image/formats/raster.hpp"

namespace chromatex {
namespace {

/// Whether bytes are one repeated value, or text. Compressed pixels are almost never either.
bool is_filler(std::string_view bytes) {
  const auto is_text = [](char byte) { return (byte >= ' ' && byte <= '~') || byte == '\0'; };
  return bytes.find_first_not_of('\0') == std::string_view::npos ||
         (bytes.size() >= 4 && bytes.find_first_not_of(bytes[0]) == std::string_view::npos) ||
         (bytes.size() >= 12 && std::ranges::all_of(bytes, is_text));
}

/// The position of the first marker, or npos.
size_t find_marker(std::string_view bytes) {
  size_t at = bytes.find('\xFF');
  while (at != std::string_view::npos && (at + 1 == bytes.size() || bytes[at + 1] == '\0')) {
    at = bytes.find('\xFF', at + 1);
  }
  return at;
}

class JpegReader {
 public:
  explicit JpegReader(std::string_view file) : file_(file) {
    jpeg_.err = jpeg_std_error(&errors_);
    jpeg_.client_data = this;
    errors_.error_exit = on_error;
    errors_.emit_message = on_message;
  }
  JpegReader(const JpegReader&) = delete;
  JpegReader& operator=(const JpegReader&) = delete;
  ~JpegReader() { jpeg_destroy_decompress(&jpeg_); }

  Raster read_header() {
    guarded([&] {
      jpeg_create_decompress(&jpeg_);
      jpeg_mem_src(&jpeg_, reinterpret_cast<const uint8_t*>(file_.data()), file_.size());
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
      jpeg_.buffered_image = jpeg_has_multiple_scans(&jpeg_);
      jpeg_start_decompress(&jpeg_);
      if (jpeg_.buffered_image) read_scans();
      for (JSAMPROW row = samples.data(); jpeg_.output_scanline < jpeg_.output_height;) {
        const int y = int(jpeg_.output_scanline);
        jpeg_read_scanlines(&jpeg_, &row, 1);
        sink.put({row, y, int(jpeg_.output_width)});
      }
    });
    check_ending();
  }

 private:
  /// Reads the scans of a progressive file, and stops after the one that completes the image.
  void read_scans() {
    for (int step = 0; step != JPEG_SCAN_COMPLETED || !has_every_coefficient();) {
      step = jpeg_consume_input(&jpeg_);
      if (step != JPEG_REACHED_EOI) continue;
      if (ran_out_) refuse_truncated();
      break;
    }
    jpeg_start_output(&jpeg_, jpeg_.input_scan_number);
  }

  bool has_every_coefficient() const {
    for (int c = 0; c < jpeg_.num_components; ++c) {
      if (jpeg_.comp_info[c].quant_table == nullptr) return false;
      if (jpeg_.progressive_mode && std::ranges::count(jpeg_.coef_bits[c], 0) < DCTSIZE2) {
        return false;
      }
    }
    return true;
  }

  /// Every row has decoded. Padding or a trailer may follow, but two faults look like those: damage
  /// that ended the image early, and the filler of a broken download, which decodes as pixels.
  void check_ending() {
    if (jpeg_.unread_marker == JPEG_EOI && !ran_out_) return;
    if (jpeg_.buffered_image && jpeg_input_complete(&jpeg_)) return;
    const size_t used = ran_out_ ? file_.size() : file_.size() - jpeg_.src->bytes_in_buffer;
    const std::string_view rest = file_.substr(used);
    const size_t marker = jpeg_.unread_marker != 0 ? std::string_view::npos : find_marker(rest);
    if (marker == 0) return;
    const size_t code = rest.find_first_not_of('\xFF', marker);
    const bool ends_data = code < rest.size() && (uint8_t(rest[code]) == JPEG_EOI ||
                                                  (uint8_t(rest[code]) & ~7) == JPEG_RST0);
    if (ends_data && !is_filler(rest.substr(0, marker))) {
      refuse("the JPEG is damaged: compressed data is left after its last row");
    }
    // The decoder reads up to eight bytes ahead, so half of these were used for pixels. The
    // arithmetic decoder never says that its data ran out.
    constexpr size_t checked = 16;
    if (is_filler(file_.substr(used - checked, checked)) || (jpeg_.arith_code && !ends_data)) {
      refuse("the file is truncated or damaged: its last rows hold only filler");
    }
    // A few zeros may have been used too. A sound file decodes without them, except for the one
    // that follows each 0xFF.
    const size_t last = file_.find_last_not_of('\0', used - 1);
    const size_t needed = last + (file_[last] == '\xFF' ? 2 : 1);
    if (needed >= used) return;
    JpegReader shorter(file_.substr(0, needed));
    PixelSink unused;
    unused.begin(shorter.read_header());
    shorter.stream_rows(unused);
  }

  /// libjpeg leaves by longjmp, so `calls` must hold nothing with a destructor.
  template <class Calls>
  void guarded(Calls calls) {
    if (setjmp(return_point_)) refuse_with_last_message();
    calls();
  }

  [[noreturn]] void refuse_with_last_message() {
    if (ran_out_) refuse_truncated();
    if (errors_.msg_code == JERR_OUT_OF_MEMORY) throw std::bad_alloc();
    std::array<char, JMSG_LENGTH_MAX> text{};
    errors_.format_message(reinterpret_cast<j_common_ptr>(&jpeg_), text.data());
    refuse("the JPEG is damaged or of an unsupported kind: {}", text.data());
  }

  static void on_error(j_common_ptr jpeg) {
    std::longjmp(static_cast<JpegReader*>(jpeg->client_data)->return_point_, 1);
  }

  // libjpeg only warns of damage, and makes up the pixels. A few warnings leave them untouched. It
  // also warns when it only looks ahead past the end of the file, and again if it needs that data.
  static void on_message(j_common_ptr jpeg, int level) {
    JpegReader& reader = *static_cast<JpegReader*>(jpeg->client_data);
    const int code = jpeg->err->msg_code;
    if (code == JWRN_JPEG_EOF) reader.ran_out_ = true;
    const bool harmless = code == JWRN_JFIF_MAJOR || code == JWRN_NOT_SEQUENTIAL ||
                          code == (reader.in_pixels_ ? JWRN_JPEG_EOF : JWRN_EXTRANEOUS_DATA);
    if (level < 0 && !harmless) on_error(jpeg);
  }

  std::string_view file_;
  jpeg_decompress_struct jpeg_{};
  jpeg_error_mgr errors_{};
  std::jmp_buf return_point_{};
  bool in_pixels_ = false;
  bool ran_out_ = false;
};

}  // namespace

void read_jpeg(std::string_view file, PixelSink& sink) {
  JpegReader reader(file);
  if (sink.begin(reader.read_header())) reader.stream_rows(sink);
}

}  // namespace chromatex
