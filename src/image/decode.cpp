#include "image/decode.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/error.hpp"
#include "image/formats/raster.hpp"

namespace chromatex {
namespace {

void check_has_range(const Raster& raster) {
  if (!raster.real) return;
  refuse(
      "it holds signed, 32-bit or floating-point values, whose range is unknown. Save it with 8 or "
      "16 unsigned bits");
}

/// Whether a pixel's alpha, or its no-data value in every band, puts it outside.
bool is_void(const Raster& raster, const auto* samples) {
  const int colours = raster.colours();
  if (raster.alpha && samples[colours] == 0) return true;
  return raster.no_data && std::count(samples, samples + colours, *raster.no_data) == colours;
}

class ImageSink final : public PixelSink {
 public:
  ImageSink(Image& image, int bit_depth) : image_(image), bit_depth_(bit_depth) {}

 private:
  bool wants_pixels() override {
    check_has_range(raster());
    white_ = raster().sixteen_bit() && bit_depth_ > 0 ? (1 << bit_depth_) - 1 : raster().maximum;
    return true;
  }

  void put(const PixelRun& run) override {
    using enum ColourModel;
    // The image is allocated this late because a reader may first free a large buffer.
    if (image_.rgb.empty()) image_ = Image(width(), height());
    const Raster& stored = raster();
    const bool plain = stored.maximum == 255 && !stored.alpha && !stored.no_data;
    if (stored.model == rgb && plain && place(run).step == 1) {
      std::memcpy(&image_.rgb[3 * place(run).first], run.samples, 3 * size_t(run.count));
    } else if (stored.model == palette) {
      paint(run, [&](const auto* sample, auto) { return stored.colour(*sample); });
    } else if (stored.colours() == 1) {
      paint(run, [flip = stored.model == grey ? 0 : 255](const auto* sample, auto byte) {
        const uint8_t value = byte(*sample) ^ flip;
        return Rgba{value, value, value, 255};
      });
    } else if (stored.colours() == 3) {
      paint(run, [red = stored.model == rgb ? 0 : 2](const auto* samples, auto byte) {
        return Rgba{byte(samples[red]), byte(samples[1]), byte(samples[2 - red]), 255};
      });
    } else {
      paint(run, [flip = stored.model == cmyk ? 255 : 0](const auto* inks, auto byte) {
        const int light = byte(inks[3]) ^ flip;
        const auto mix = [&](int c) {
          return uint8_t(((byte(inks[c]) ^ flip) * light + 127) / 255);
        };
        return Rgba{mix(0), mix(1), mix(2), 255};
      });
    }
  }

  void leave_out(const PixelRun& run) override {
    const Placement to = place(run);
    for (int i = 0; i < run.count; ++i) image_.leave_out(to.first + i * to.step);
  }

  /// colour_of(samples, byte) gives a pixel's colour, where byte() scales a sample to 8 bits.
  template <class ColourOf>
  void paint(const PixelRun& run, ColourOf colour_of) {
    const Placement to = place(run);
    const bool has_voids = raster().alpha || raster().no_data;
    uint8_t* const rgb = image_.rgb.data();
    const auto paint_with = [&](auto byte) {
      for_each_pixel(raster(), run, [=, this](int i, const auto* samples) {
        const size_t pixel = to.first + i * to.step;
        const Rgba colour =
            has_voids && is_void(raster(), samples) ? Rgba{} : colour_of(samples, byte);
        if (colour[3] == 0) return image_.leave_out(pixel);
        for (int c = 0; c < 3; ++c) rgb[3 * pixel + c] = colour[c];
      });
    };
    if (raster().maximum == 255) return paint_with([](int value) { return uint8_t(value); });
    // Rounds value * 255 / white in fixed point; 40 bits make that exact for 16-bit values.
    const uint64_t scale = (uint64_t{255} << 40) / white_ + 1;
    paint_with([this, scale, white = white_](int value) {
      if (value > white) refuse_value(value);
      return uint8_t((value * scale + (uint64_t{1} << 39)) >> 40);
    });
  }

  [[noreturn]] void refuse_value(int value) const {
    if (!raster().sixteen_bit()) refuse("it is damaged: a value is above its stated maximum");
    refuse("it holds the value {}, above the {} that --bit-depth {} allows", value, white_,
           bit_depth_);
  }

  Image& image_;
  int bit_depth_;
  int white_ = 255;
};

class ValueSink final : public PixelSink {
 public:
  explicit ValueSink(std::span<const int> bands) : bands_(bands) {}
  std::vector<float> values;

 private:
  bool wants_pixels() override {
    if (raster().colours() == 4) refuse("--bands and --range do not apply to 16-bit CMYK");
    values.resize(bands_.size() * width() * height());
    return true;
  }

  void put(const PixelRun& run) override {
    for_each_pixel(raster(), run, [&](int i, const auto* samples) {
      set(run, i, is_void(raster(), samples) ? nullptr : samples);
    });
  }

  void leave_out(const PixelRun& run) override {
    for (int i = 0; i < run.count; ++i) set(run, i, static_cast<const uint16_t*>(nullptr));
  }

  void set(const PixelRun& run, int i, const auto* samples) {
    const Placement to = place(run);
    for (size_t plane = 0; const int band : bands_) {
      values[plane++ * width() * height() + to.first + i * to.step] =
          samples ? samples[std::min(band, raster().colours()) - 1] : NAN;
    }
  }

  std::span<const int> bands_;
};

class DepthSink final : public PixelSink {
 public:
  DepthEvidence evidence() const {
    if (widened_bytes_) return DepthEvidence::none;
    return largest_ < 16384 ? DepthEvidence::dark : DepthEvidence::full;
  }

 private:
  bool wants_pixels() override { return raster().sixteen_bit(); }

  void put(const PixelRun& run) override {
    const int colours = raster().colours();
    for_each_pixel(raster(), run, [&](int, const auto* samples) {
      if (is_void(raster(), samples)) return;
      for (int c = 0; c < colours; ++c) {
        largest_ = std::max<int>(largest_, samples[c]);
        widened_bytes_ &= samples[c] % 257 == 0;
      }
    });
  }

  int largest_ = 0;
  bool widened_bytes_ = true;
};

}  // namespace

ImageHeader read_header(std::string_view file) {
  PixelSink sink;
  reader_for(file)(file, sink);
  const Raster& raster = sink.raster();
  check_has_range(raster);
  const auto is_clear = [](const Rgba& colour) { return colour[3] == 0; };
  return {.width = sink.width(),
          .height = sink.height(),
          .bands = raster.colours() == 1 && raster.palette.empty() ? 1 : 3,
          .orientation = raster.orientation,
          .sixteen_bit = raster.sixteen_bit(),
          .transparent = raster.alpha || raster.holes || raster.no_data ||
                         std::ranges::any_of(raster.palette, is_clear),
          .revised = raster.revised_image};
}

Image decode(std::string_view file, int bit_depth) {
  if (bit_depth < 0 || bit_depth > 16) refuse("--bit-depth {} is not from 1 to 16", bit_depth);
  Image image;
  ImageSink sink(image, bit_depth);
  reader_for(file)(file, sink);
  return image;
}

std::vector<float> decode_values(std::string_view file, std::span<const int> bands) {
  ValueSink sink(bands);
  reader_for(file)(file, sink);
  return std::move(sink.values);
}

DepthEvidence depth_evidence(std::string_view file) {
  DepthSink sink;
  reader_for(file)(file, sink);
  return sink.evidence();
}

}  // namespace chromatex
