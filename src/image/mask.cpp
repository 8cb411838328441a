#include "image/mask.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <span>

#include "core/error.hpp"
#include "image/bands.hpp"
#include "image/formats/raster.hpp"

namespace chromatex {
namespace {

bool is_black(const Rgba& colour) { return (colour[0] | colour[1] | colour[2]) == 0; }

/// A pixel's number: its index or its one value, or 0xRRGGBB for a colour. NaN if it has none.
double mask_number(const Raster& raster, const auto* samples) {
  if (raster.alpha && samples[raster.colours()] == 0) return NAN;
  double number = samples[0];
  if (raster.model == ColourModel::palette) {
    const Rgba& colour = raster.colour(samples[0]);
    if (colour[3] == 0) return NAN;
    // An optimiser gives a plain white mask a palette of one colour.
    if (raster.palette.size() == 1) number = !is_black(colour);
  } else if (raster.colours() == 4) {
    const int full = raster.model == ColourModel::cmyk ? raster.maximum : 0;
    number = samples[3] != full && std::count(samples, samples + 3, full) < 3;
  } else if (raster.colours() == 3 && (samples[0] != samples[1] || samples[1] != samples[2])) {
    const int red = raster.model == ColourModel::bgr ? 2 : 0;
    number = (samples[red] * 256.0 + samples[1]) * 256 + samples[2 - red];
  }
  return number == raster.no_data ? NAN : number;
}

void add_number(MaskFacts& facts, double number) {
  const bool zero = !is_inside(number, {});
  facts.has_outside |= zero;
  const auto known = std::span(facts.values).first(facts.value_count);
  if (known.size() < facts.values.size() && !zero && !std::ranges::contains(known, number)) {
    facts.values[facts.value_count++] = number;
  }
}

class MaskSink final : public PixelSink {
 public:
  /// Without an image, it gathers only the facts.
  explicit MaskSink(const ImageHeader* image = nullptr, const MaskOptions& options = {})
      : image_(image), options_(options) {}

  MaskFacts facts;
  std::vector<uint8_t> inside;

 private:
  bool wants_pixels() override {
    if (raster().lossy) refuse("it has lossy compression, which blurs its zeros. Use PNG");
    // Version 0.1.0 went by the colour shown, unless a palette began with black or had none.
    const auto is_dark = [](const Rgba& colour) { return is_black(colour) || colour[3] == 0; };
    const std::vector<Rgba>& palette = raster().palette;
    const bool went_by_colour = raster().model == ColourModel::inverted_grey ||
                                (std::ranges::any_of(palette, is_dark) && !is_dark(palette[0]));
    facts = {.width = width(),
             .height = height(),
             .has_orientation = raster().orientation != 1,
             .revised = raster().revised_mask || went_by_colour};
    if (!image_) return true;
    if (check_mask(facts, *image_, options_)) raster_.orientation = image_->orientation;
    inside.resize(size_t(width()) * height());
    return true;
  }

  void put(const PixelRun& run) override {
    const Placement to = place(run);
    const auto take = [&](int i, const auto* samples) {
      const double number = mask_number(raster(), samples);
      if (number != last_) note(number);
      if (image_) inside[to.first + i * to.step] = last_inside_ ? 255 : 0;
    };
    if (!raster().real) return for_each_pixel(raster(), run, take);
    const auto* samples = static_cast<const double*>(run.samples);
    for (int i = 0; i < run.count; ++i, samples += raster().channels()) take(i, samples);
  }

  void leave_out(const PixelRun& run) override {
    facts.has_outside = true;
    const Placement to = place(run);
    for (int i = 0; image_ && i < run.count; ++i) inside[to.first + i * to.step] = 0;
  }

  /// Masks hold long runs of one number, so each run is judged once.
  void note(double number) {
    last_ = number;
    last_inside_ = is_inside(number, options_);
    add_number(facts, number);
  }

  const ImageHeader* image_;
  MaskOptions options_;
  double last_ = NAN;
  bool last_inside_ = false;
};

void check_has_zero(const MaskFacts& mask) {
  if (mask.has_outside || mask.value_count < 2) return;
  std::vector values(std::from_range, std::span(mask.values).first(mask.value_count));
  std::ranges::sort(values);
  refuse(
      "it has no zero, and its values {} {:n}. Say which one marks the inside, as in "
      "--mask-value {}",
      values.size() < mask.values.size() ? "are" : "include", values, values.back());
}

}  // namespace

MaskFacts inspect_mask(std::string_view file) {
  MaskSink sink;
  reader_for(file)(file, sink);
  return sink.facts;
}

MaskFacts inspect_mask(ImageSource& source) {
  MaskFacts facts{.width = source.header().width, .height = source.header().height};
  for (const Rectangle& window : sample_windows(source.header().size(), size_t{1} << 22)) {
    for (const float number : source.read_values(window, 0, std::array{1}))
      add_number(facts, number);
  }
  return facts;
}

bool is_reduced_copy(Size mask, Size image) {
  const double height = double(image.height) * mask.width / image.width;
  const double tolerance = 1 + double(image.height) / image.width + height / 100;
  return mask.width < image.width && std::abs(height - mask.height) <= tolerance;
}

bool check_mask(const MaskFacts& mask, const ImageHeader& image, const MaskOptions& options) {
  const std::pair size(mask.width, mask.height), upright(image.width, image.height);
  const std::pair stored = image.orientation > 4 ? std::pair(image.height, image.width) : upright;
  const bool fits_upright =
      size == upright ||
      (image.windowed && is_reduced_copy({mask.width, mask.height}, image.size()));
  const bool fits_stored = size == stored && image.orientation != 1 && !mask.has_orientation;
  if (!fits_upright && !fits_stored) {
    refuse("it has {} x {} pixels, and the image {} x {}", mask.width, mask.height, image.width,
           image.height);
  }
  if (!options.value) check_has_zero(mask);
  const bool uniform = mask.value_count + mask.has_outside < 2;
  if (fits_upright && fits_stored && options.orientation == MaskOrientation::unknown && !uniform) {
    refuse(
        "the image has an orientation tag and the mask has none. Add --mask-orientation upright if "
        "it was drawn on the image as a viewer shows it, or --mask-orientation stored if on the "
        "unturned pixels");
  }
  return fits_stored && (!fits_upright || options.orientation == MaskOrientation::stored);
}

std::vector<uint8_t> decode_mask(std::string_view file, const ImageHeader& image,
                                 const MaskOptions& options) {
  MaskSink sink(&image, options);
  reader_for(file)(file, sink);
  // The values are known only now.
  check_mask(sink.facts, image, options);
  return std::move(sink.inside);
}

}  // namespace chromatex
