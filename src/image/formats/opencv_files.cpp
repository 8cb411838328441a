// The formats that OpenCV decodes. Their headers are read here first, to apply the pixel limit and
// to keep from OpenCV the variants that it gets wrong.
#include <dlfcn.h>

#include <algorithm>
#include <charconv>
#include <climits>
#include <iostream>
#include <mutex>
#include <opencv2/imgcodecs.hpp>

#include "core/error.hpp"
#include "image/formats/raster.hpp"

namespace chromatex {
namespace {

/// OpenCV reports damage on std::cerr, with no switch. This mutes it while any thread decodes.
class MutedCerr {
 public:
  MutedCerr() {
    const std::lock_guard lock(mutex_);
    if (holders_++ == 0) std::cerr.setstate(std::ios::failbit);
  }
  MutedCerr(const MutedCerr&) = delete;
  MutedCerr& operator=(const MutedCerr&) = delete;
  ~MutedCerr() {
    const std::lock_guard lock(mutex_);
    if (--holders_ == 0) std::cerr.clear();
  }

 private:
  static inline std::mutex mutex_;
  static inline int holders_ = 0;
};

/// cv::imdecode, loaded on first use. Its library brings some 140 others, which would otherwise be
/// most of the time that every command, and every rank, takes to start.
cv::Mat load_and_decode(cv::InputArray bytes, int flags) {
  static const auto imdecode = [] {
    void* library = dlopen(OPENCV_CODECS, RTLD_LAZY);
    void* function =
        library != nullptr ? dlsym(library, "_ZN2cv8imdecodeERKNS_11_InputArrayEi") : nullptr;
    if (function == nullptr) fail("cannot load OpenCV's decoders: {}", dlerror());
    return reinterpret_cast<cv::Mat (*)(cv::InputArray, int)>(function);
  }();
  return imdecode(bytes, flags);
}

void read_with_opencv(std::string_view file, int flags, PixelSink& sink) {
  if (file.size() > INT_MAX) refuse("the file is larger than 2 GB. Save it as PNG or TIFF");
  cv::Mat pixels;
  try {
    const MutedCerr muted;
    pixels = load_and_decode(cv::_InputArray(file.data(), int(file.size())), flags);
  } catch (const cv::Exception& error) {
    if (error.code == cv::Error::StsNoMem) throw std::bad_alloc();
  }
  const Raster& raster = sink.raster();
  if (pixels.cols != raster.width || pixels.rows != raster.height ||
      pixels.elemSize() != raster.pixel_bytes()) {
    refuse("it is truncated, damaged, or of an unsupported kind");
  }
  for (int y = 0; y < pixels.rows; ++y) sink.put({pixels.ptr(y), y, pixels.cols});
}

/// Refuses a file too short for its rows, before memory is taken for them.
void check_rows_present(std::string_view file, size_t start, const Raster& raster,
                        size_t pixel_bits) {
  check_pixel_limit(raster);
  if (start + (raster.width * pixel_bits + 7) / 8 * raster.height > file.size()) refuse_truncated();
}

}  // namespace

void read_bmp(std::string_view file, PixelSink& sink) {
  constexpr uint32_t uncompressed = 0, bit_fields = 3, os2_header = 12, header_with_alpha = 56;
  const auto field = [&](size_t at, int size) {
    return field_at(file, at, size, ByteOrder::little);
  };
  const uint32_t header = field(14, 4);
  const bool os2 = header == os2_header;
  const uint32_t bits = field(os2 ? 24 : 28, 2);
  const uint32_t compression = os2 ? uncompressed : field(30, 4);
  Raster raster;
  raster.model = ColourModel::bgr;
  raster.width = int32_t(field(18, os2 ? 2 : 4));
  raster.height = os2 ? field(20, 2) : std::abs(int64_t{int32_t(field(22, 4))});
  if (compression == uncompressed || compression == bit_fields) {
    check_rows_present(file, field(10, 4), raster, bits);
  }
  if (compression == bit_fields && bits == 32) {
    const uint32_t alpha = header >= header_with_alpha ? field(66, 4) : 0;
    if (field(54, 4) != 0xFF0000 || field(58, 4) != 0xFF00 || field(62, 4) != 0xFF ||
        (alpha != 0 && alpha != 0xFF000000)) {
      refuse("it is a BMP with an unusual order of bits. Save it as PNG");
    }
    raster.alpha = alpha != 0;
  }
  if (!sink.begin(raster)) return;
  read_with_opencv(file, raster.alpha ? cv::IMREAD_UNCHANGED : cv::IMREAD_COLOR, sink);
}

void read_pnm(std::string_view file, PixelSink& sink) {
  constexpr std::string_view space = " \t\r\n";
  size_t position = 2;
  const auto next_number = [&] {
    while ((position = file.find_first_not_of(space, position)) < file.size() &&
           file[position] == '#') {
      position = file.find_first_of("\r\n", position);
    }
    if (position >= file.size()) refuse_truncated();
    int value = 0;
    position = std::from_chars(&file[position], file.end(), value).ptr - file.data();
    if (value <= 0) refuse("its PNM header is damaged");
    return value;
  };
  const int kind = (file[1] - '1') % 3;  // bitmap, grey, colour
  const bool text = file[1] <= '3';
  Raster raster;
  raster.model = kind == 2 ? ColourModel::bgr : ColourModel::grey;
  raster.width = next_number();
  raster.height = next_number();
  const int maximum = kind == 0 ? 255 : next_number();
  if (maximum > 65535) refuse("its PNM header is damaged");
  // OpenCV scales values to the stated maximum only in 8-bit text.
  raster.maximum = text ? std::max(maximum, 255) : maximum;
  const size_t bits = text ? 8 : kind == 0 ? 1 : 8 * raster.pixel_bytes();
  check_rows_present(file, position + 1, raster, bits);
  if (const size_t end = position + 1 + (raster.width * bits + 7) / 8 * raster.height;
      !text && file.substr(end).starts_with(file.substr(0, 2))) {
    refuse("it holds several images. Save them as separate files");
  }
  if (!sink.begin(raster)) return;
  // OpenCV needs white space after the last number.
  read_with_opencv(text ? std::string(file) + '\n' : file, cv::IMREAD_UNCHANGED, sink);
}

void read_sun_raster(std::string_view file, PixelSink& sink) {
  constexpr uint32_t header = 32, standard = 1, rgb_order = 3;
  const auto field = [&](int index) { return field_at(file, 4 * index, 4, ByteOrder::big); };
  const uint32_t bits = field(3), type = field(5);
  Raster raster;
  raster.width = field(1);
  raster.height = field(2);
  raster.model = type == rgb_order && bits > 8 ? ColourModel::rgb : ColourModel::bgr;
  if ((bits != 8 && bits != 24) || (type > standard && type != rgb_order)) {
    refuse("it is a Sun raster that is compressed, or not of 8 or 24 bits. Save it as PNG");
  }
  check_rows_present(file, size_t{header} + field(7), raster, bits);
  if (!sink.begin(raster)) return;
  // OpenCV takes only the standard type, and gets grey files right only when asked for colour.
  std::string relabelled(file);
  relabelled[23] = standard;
  read_with_opencv(relabelled, cv::IMREAD_COLOR, sink);
}

}  // namespace chromatex
