#include "image/decode.hpp"

#include <algorithm>
#include <cstring>

#include "core/error.hpp"
#include "image/formats/raster.hpp"

namespace chromatex {
namespace {

// By content, since names lie.
void read_any_format(std::string_view file, PixelSink& sink) {
  using namespace std::string_view_literals;
  const auto has = [&](std::string_view magic, size_t offset = 0) {
    return file.substr(std::min(offset, file.size())).starts_with(magic);
  };
  if (file.empty()) refuse("the file is empty");
  if (has("\x89PNG")) return read_png(file, sink);
  if (has("\xFF\xD8\xFF")) return read_jpeg(file, sink);
  if (has("II*\0"sv) || has("MM\0*"sv) || has("II+\0"sv) || has("MM\0+"sv)) {
    return read_tiff(file, sink);
  }
  if (has("RIFF") && has("WEBP", 8)) return read_webp(file, sink);
  if (has("BM") && has("\0\0\0"sv, 15)) return read_bmp(file, sink);
  if (has("\x59\xA6\x6A\x95")) return read_sun_raster(file, sink);
  if (file.size() > 2 && file[0] == 'P' && file[1] >= '1' && file[1] <= '6' &&
      " \t\r\n"sv.find(file[2]) != std::string_view::npos) {
    return read_pnm(file, sink);
  }

  if (has("version https://git-lfs")) refuse("it is a Git LFS pointer. Run git lfs pull");
  const char* format = has("GIF8")                                 ? "GIF"
                       : has("ftyp", 4)                            ? "HEIC, AVIF or video"
                       : has("jP  ", 4) || has("\xFF\x4F\xFF\x51") ? "JPEG 2000"
                       : has("JXL ", 4) || has("\xFF\x0A")         ? "JPEG XL"
                       : has("DICM", 128)                          ? "DICOM"
                                                                   : nullptr;
  if (format) refuse("its format, {}, is not supported. Convert it to PNG", format);
  refuse("it is not an image in a supported format: PNG, JPEG, TIFF, BMP, WebP, PNM or Sun raster");
}

/// Calls visit(i, samples) for each pixel of a run, with samples of the stored type.
template <class Visit>
void for_each_pixel(const Raster& raster, const PixelRun& run, Visit visit) {
  const auto walk = [&, channels = raster.channels()](const auto* samples) {
    for (int i = 0; i < run.count; ++i, samples += channels) visit(i, samples);
  };
  if (raster.wide()) return walk(static_cast<const uint16_t*>(run.samples));
  walk(static_cast<const uint8_t*>(run.samples));
}

const std::array<uint8_t, 4>& palette_entry(const Raster& raster, size_t index) {
  if (index >= raster.palette.size()) refuse("it is damaged: a pixel is not in its palette");
  return raster.palette[index];
}

// Black, so that no later step can depend on what was there.
void leave_outside(Image& image, size_t pixel) {
  if (image.mask.empty()) image.mask.assign(image.rgb.size() / 3, 255);
  image.mask[pixel] = 0;
  std::memset(&image.rgb[3 * pixel], 0, 3);
}

class HeaderSink final : public PixelSink {
  bool prepare() override { return false; }
  void put(const PixelRun&) override {}
};

class ImageSink final : public PixelSink {
 public:
  ImageSink(Image& image, int bit_depth) : image_(image), bit_depth_(bit_depth) {}

 private:
  bool prepare() override {
    white_ = raster().sixteen_bit() && bit_depth_ > 0 ? (1 << bit_depth_) - 1 : raster().maximum;
    return true;
  }

  void put(const PixelRun& run) override {
    using enum ColourModel;
    // Not before, since a reader may first free what it needed to get this far.
    if (image_.rgb.empty()) image_ = Image(width(), height());
    const Raster& stored = raster();
    if (stored.model == rgb && stored.maximum == 255 && !stored.alpha && place(run).step == 1) {
      std::memcpy(&image_.rgb[3 * place(run).first], run.samples, 3 * size_t(run.count));
    } else if (stored.model == palette) {
      paint(run, [&](const auto* sample, auto) { return palette_entry(stored, *sample); });
    } else if (stored.colours() == 1) {
      paint(run, [flip = stored.model == grey ? 0 : 255](const auto* sample, auto byte) {
        const uint8_t value = byte(*sample) ^ flip;
        return Colour{value, value, value, 255};
      });
    } else if (stored.colours() == 3) {
      paint(run, [red = stored.model == rgb ? 0 : 2](const auto* samples, auto byte) {
        return Colour{byte(samples[red]), byte(samples[1]), byte(samples[2 - red]), 255};
      });
    } else {
      paint(run, [flip = stored.model == cmyk ? 255 : 0](const auto* inks, auto byte) {
        const int light = byte(inks[3]) ^ flip;
        const auto mix = [&](int c) {
          return uint8_t(((byte(inks[c]) ^ flip) * light + 127) / 255);
        };
        return Colour{mix(0), mix(1), mix(2), 255};
      });
    }
  }

  using Colour = std::array<uint8_t, 4>;

  /// colour_of(samples, byte) gives a pixel's colour, where byte() scales a sample to 8 bits.
  template <class ColourOf>
  void paint(const PixelRun& run, ColourOf colour_of) {
    const Placement to = place(run);
    const int alpha = raster().alpha ? raster().colours() : 0;
    uint8_t* const rgb = image_.rgb.data();
    const auto paint_with = [&](auto byte) {
      for_each_pixel(raster(), run, [=, this](int i, const auto* samples) {
        const size_t pixel = to.first + i * to.step;
        const Colour colour = alpha && samples[alpha] == 0 ? Colour{} : colour_of(samples, byte);
        if (colour[3] == 0) return leave_outside(image_, pixel);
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

class MaskSink final : public PixelSink {
 public:
  explicit MaskSink(Image& image) : image_(image) {}

 private:
  bool prepare() override {
    if (width() != image_.width || height() != image_.height) {
      refuse("the mask has {} x {} pixels, and the image {} x {}", width(), height(), image_.width,
             image_.height);
    }
    if (raster().lossy) refuse("the mask has lossy compression, which blurs its zeros. Use PNG");
    // A label map means its indices, whatever their colours. But an optimiser may have moved black
    // away from index 0, or have left one colour only.
    const auto& palette = raster().palette;
    by_index_ =
        palette.size() > 1 && (is_black(palette[0]) || std::ranges::none_of(palette, is_black));
    return true;
  }

  static bool is_black(const std::array<uint8_t, 4>& colour) {
    return (colour[0] | colour[1] | colour[2]) == 0 || colour[3] == 0;
  }

  void put(const PixelRun& run) override {
    using enum ColourModel;
    const Raster& stored = raster();
    const Placement to = place(run);
    const int colours = stored.colours();
    const int black = stored.model == inverted_grey || stored.model == cmyk ? stored.maximum : 0;
    for_each_pixel(stored, run, [&](int i, const auto* samples) {
      bool outside = samples[0] == black;
      if (stored.model == palette) {
        const auto& colour = palette_entry(stored, samples[0]);
        outside = by_index_ ? outside || colour[3] == 0 : is_black(colour);
      }
      if (colours >= 3) outside = outside && samples[1] == black && samples[2] == black;
      if (colours == 4) outside = outside || samples[3] == black;
      if (outside || (stored.alpha && samples[colours] == 0)) {
        leave_outside(image_, to.first + i * to.step);
      }
    });
  }

  Image& image_;
  bool by_index_ = false;
};

class DepthSink final : public PixelSink {
 public:
  DepthEvidence evidence() const {
    if (widened_bytes_) return DepthEvidence::none;
    return largest_ < 16384 ? DepthEvidence::dark : DepthEvidence::full;
  }

 private:
  bool prepare() override { return raster().sixteen_bit(); }

  void put(const PixelRun& run) override {
    const int colours = raster().colours();
    for_each_pixel(raster(), run, [&, alpha = raster().alpha](int, const auto* samples) {
      if (alpha && samples[colours] == 0) return;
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
  HeaderSink sink;
  read_any_format(file, sink);
  return {sink.width(), sink.height(), sink.raster().sixteen_bit()};
}

Image decode(std::string_view file, int bit_depth) {
  if (bit_depth < 0 || bit_depth > 16) refuse("--bit-depth {} is not from 1 to 16", bit_depth);
  Image image;
  ImageSink sink(image, bit_depth);
  read_any_format(file, sink);
  return image;
}

void apply_mask(Image& image, std::string_view mask_file) {
  MaskSink sink(image);
  read_any_format(mask_file, sink);
}

DepthEvidence depth_evidence(std::string_view file) {
  DepthSink sink;
  read_any_format(file, sink);
  return sink.evidence();
}

}  // namespace chromatex
