#include <algorithm>
#include <bit>

#include "core/error.hpp"
#include "image/formats/raster.hpp"

namespace chromatex {
namespace {

class BmpReader {
 public:
  explicit BmpReader(std::string_view file) : file_(file) {
    const uint32_t header = field(14, 4);
    const bool os2 = header == 12;
    raster_.width = int32_t(field(18, os2 ? 2 : 4));
    const int64_t height = os2 ? int32_t(field(20, 2)) : int32_t(field(22, 4));
    raster_.height = std::abs(height);
    top_down_ = height < 0;
    bits_ = int(field(os2 ? 24 : 28, 2));
    compression_ = os2 ? uncompressed : field(30, 4);
    check_pixel_limit(raster_);
    const bool indexed = bits_ == 1 || bits_ == 2 || bits_ == 4 || bits_ == 8;
    const bool packed = bits_ == 16 || bits_ == 32;
    const bool masked = compression_ == bit_fields || compression_ == alpha_bit_fields;
    run_length_ = (compression_ == rle8 && bits_ == 8) || (compression_ == rle4 && bits_ == 4);
    if (!run_length_ && !(masked && packed) &&
        !(compression_ == uncompressed && (indexed || packed || bits_ == 24))) {
      refuse("it is a BMP that is damaged or of an unsupported kind. Save it as PNG");
    }
    if (indexed) read_palette(14 + size_t{header}, os2 ? 3 : 4, os2 ? 0 : field(46, 4));
    if (bits_ == 24) raster_.model = ColourModel::bgr;
    if (bits_ == 16) masks_ = {0x7C00, 0x3E0, 0x1F, 0};
    const bool has_alpha_mask = header >= 56 || compression_ == alpha_bit_fields;
    for (int c = 0; masked && c < 3 + has_alpha_mask; ++c) masks_[c] = field(54 + 4 * c, 4);
    raster_.alpha = masks_[3] != 0;
    raster_.revised_image = bits_ == 16;
    stride_ = (raster_.width * bits_ + 31) / 32 * 4;
    // The last row need not be padded.
    const size_t size = stride_ * (raster_.height - 1) + (raster_.width * bits_ + 7) / 8;
    if (!run_length_ && field(10, 4) + size > file.size()) refuse_truncated();
  }

  const Raster& raster() const { return raster_; }

  void stream_rows(PixelSink& sink) const {
    const size_t width = raster_.width;
    const std::vector<uint8_t> expanded = run_length_ ? expand_runs() : std::vector<uint8_t>();
    std::vector<uint8_t> samples(width * raster_.channels());
    for (int y = 0; y < raster_.height; ++y) {
      const void* row = run_length_ ? static_cast<const void*>(&expanded[y * width])
                                    : &file_[field(10, 4) + y * stride_];
      if (!run_length_ && bits_ != 8 && bits_ != 24) {
        unpack(static_cast<const uint8_t*>(row), samples.data());
        row = samples.data();
      }
      sink.put({row, top_down_ ? y : int(raster_.height) - 1 - y, int(width)});
    }
  }

 private:
  static constexpr uint32_t uncompressed = 0, rle8 = 1, rle4 = 2, bit_fields = 3,
                            alpha_bit_fields = 6;

  uint32_t field(size_t at, int size) const { return field_at(file_, at, size, ByteOrder::little); }

  void read_palette(size_t start, size_t entry_size, size_t stated) {
    raster_.model = ColourModel::palette;
    const size_t room = (field(10, 4) - std::min<size_t>(start, field(10, 4))) / entry_size;
    raster_.palette.resize(std::min({stated > 0 ? stated : room, room, size_t{1} << bits_}));
    for (size_t index = 0; index < raster_.palette.size(); ++index) {
      const uint32_t bgr = field(start + index * entry_size, 3);
      raster_.palette[index] = {uint8_t(bgr >> 16), uint8_t(bgr >> 8), uint8_t(bgr), 255};
      // Version 0.1.0 took the black entries for outside, and not entry 0.
      raster_.revised_mask |= (bgr == 0) != (index == 0);
    }
  }

  /// Turns a row of small indices, or of 16-bit or 32-bit pixels, into a byte for each sample.
  void unpack(const uint8_t* row, uint8_t* samples) const {
    for (int64_t x = 0; bits_ < 8 && x < raster_.width; ++x) {
      samples[x] = packed_value(row, x, bits_);
    }
    for (int c = 0, channels = raster_.channels(); bits_ > 8 && c < channels; ++c) {
      const int shift = std::countr_zero(masks_[c]) % 32;
      const uint64_t full = std::max(masks_[c] >> shift, 1U);
      for (int64_t x = 0; x < raster_.width; ++x) {
        const uint8_t* bytes = row + x * (bits_ / 8);
        uint32_t word = bytes[0] | bytes[1] << 8;
        if (bits_ == 32) word |= bytes[2] << 16 | uint32_t{bytes[3]} << 24;
        const uint64_t value = (word & masks_[c]) >> shift;
        samples[x * channels + c] = full == 255 ? value : (value * 255 + full / 2) / full;
      }
    }
  }

  /// The indices of a run-length encoded file. Pixels that it skips have index 0.
  std::vector<uint8_t> expand_runs() const {
    constexpr uint32_t end_of_row = 0, end_of_image = 1, jump = 2;
    const size_t width = raster_.width, height = raster_.height;
    std::vector<uint8_t> indices(width * height);
    size_t x = 0, y = 0;
    const auto add = [&](unsigned index) {
      // Some writers encode the padding of a row too.
      if (x >= stride_ * 8 / bits_) refuse("the BMP is damaged: a run leaves its row");
      if (x++ < width) indices[y * width + x - 1] = index;
    };
    for (size_t at = field(10, 4); y < height && (y + 1 < height || x < width);) {
      const uint32_t count = field(at, 1), code = field(at + 1, 1);
      at += 2;
      if (count > 0) {
        for (size_t k = 0; k < count; ++k)
          add(packed_value(&file_[at - 1], k % (8 / bits_), bits_));
      } else if (code == end_of_image) {
        break;
      } else if (code == end_of_row) {
        x = 0;
        ++y;
      } else if (code == jump) {
        x += field(at++, 1);
        y += field(at++, 1);
      } else {
        const size_t bytes = size_t{code * bits_ + 15} / 16 * 2;
        if (at + bytes > file_.size()) refuse_truncated();
        for (size_t k = 0; k < code; ++k) add(packed_value(&file_[at], k, bits_));
        at += bytes;
      }
    }
    return indices;
  }

  std::string_view file_;
  Raster raster_;
  int bits_ = 0;
  uint32_t compression_ = uncompressed;
  bool run_length_ = false;
  bool top_down_ = false;
  size_t stride_ = 0;
  std::array<uint32_t, 4> masks_{0xFF0000, 0xFF00, 0xFF, 0};  // red, green, blue, alpha
};

}  // namespace

void read_bmp(std::string_view file, PixelSink& sink) {
  const BmpReader reader(file);
  if (sink.begin(reader.raster())) reader.stream_rows(sink);
}

}  // namespace chromatex
