#include "features/neutrosophic/transform.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <format>
#include <utility>

#include "core/error.hpp"
#include "features/neutrosophic/planes.hpp"
#include "image/resize.hpp"

namespace chromatex {
namespace neutrosophic {
namespace {

using Planes = std::array<Plane, 3>;
using ChannelDeviations = std::array<Deviations, 3>;

void require_no_pixel_masked(const ImageView& image) {
  for (int y = 0; image.mask != nullptr && y < image.height; ++y) {
    if (std::memchr(image.mask_row(y), 0, image.width) != nullptr) {
      refuse(
          "neutrosophic features describe whole pictures, and cannot honour a mask or "
          "transparent pixels; use --features haralick,lbp");
    }
  }
}

// Equation 1: the local means, stretched to 0..1. `deviations` are those of the plane's bytes.
void smooth(Plane& plane, const Deviations& deviations) {
  const float white = 255.0F * plane.window() * plane.window();
  Range sums = {white, 0};
  for (int tile = 0; tile < plane.tile_count(); ++tile) {
    const Range range = replace_by_sums(plane.tile(tile), plane.window(), deviations.of_tile(tile));
    sums = {std::min(sums.low, range.low), std::max(sums.high, range.high)};
  }
  if (sums.low == sums.high) sums = {0, white};
  plane.stretch(sums.low, sums.high - sums.low);
}

// The entropy of each pixel's greatest indeterminacy over the three channels, in 256 bins.
double indeterminacy_entropy(const ChannelDeviations& guide, const Plane& shape) {
  std::array<const float*, 3> values;
  std::array<float, 3> lows;
  std::array<float, 3> scales;
  for (size_t c = 0; c < 3; ++c) {
    values[c] = guide[c].of_tile(0);
    lows[c] = guide[c].lowest();
    scales[c] = static_cast<float>(256 * guide[c].scale());
  }
  std::array<uint32_t, 256> counts =
      indeterminacy_histogram(values, lows, scales, shape.tile_count());
  const int pixels = shape.size() * shape.size();
  counts[0] -= shape.tile_count() * tile_pixels - pixels;  // the zeros past the image
  double entropy = 0;
  for (uint32_t count : counts) {
    const double share = double(count) / pixels;
    if (count > 0) entropy -= share * std::log2(share);
  }
  return entropy;
}

// Revises the pixels whose indeterminacy in `guide` reaches `level`: in that channel alone, or
// in all three if `shared`. Then brings `deviations`, which may be `guide`, up to date.
void revise_planes(Planes& planes, ChannelDeviations& deviations, Revision revision,
                   const ChannelDeviations& guide, double level, bool shared) {
  std::array<float, 3> thresholds;
  for (size_t c = 0; c < 3; ++c) thresholds[c] = guide[c].threshold(level);
  for (int tile = 0; tile < planes[0].tile_count(); ++tile) {
    const auto reached = [&](size_t c) { return guide[c].highest_in(tile) >= thresholds[c]; };
    if (!reached(0) && !reached(1) && !reached(2)) continue;
    for (size_t c = 0; c < 3; ++c) {
      if (!shared && !reached(c)) continue;
      PixelChoice choice;
      for (size_t k = 0; k < 3; ++k) {
        choice.deviations[k] = guide[shared ? k : c].of_tile(tile);
        choice.thresholds[k] = thresholds[shared ? k : c];
      }
      Plane& plane = planes[c];
      Rectangle changed =
          revise(plane.tile(tile), revision, choice, plane.window(), deviations[c].of_tile(tile));
      if (changed.width == 0) continue;
      changed.x += plane.area(tile).x;
      changed.y += plane.area(tile).y;
      plane.repeat_edges(changed);
      deviations[c].invalidate(changed);
    }
  }
  for (size_t c = 0; c < 3; ++c) deviations[c].refresh(planes[c]);
}

// Turns planes of bytes into the truth sets, and returns the number of rounds.
int run_rounds(Planes& planes, const NeutrosophicOptions& options) {
  thread_local ChannelDeviations of_image;
  thread_local ChannelDeviations of_truth;
  for (size_t c = 0; c < 3; ++c) {
    planes[c].repeat_edges({0, 0, options.size, options.size});
    of_image[c].measure(planes[c], 255);
    smooth(planes[c], of_image[c]);
    of_truth[c].measure(planes[c], 1);
  }
  double entropy = indeterminacy_entropy(of_image, planes[0]);
  for (int round = 1; round <= options.max_rounds; ++round) {
    const bool first = round == 1;
    revise_planes(planes, of_truth, Revision::alpha_mean, first ? of_image : of_truth,
                  options.alpha, !first);
    revise_planes(planes, of_truth, Revision::beta_enhancement, of_truth, options.beta, false);
    if (round == options.max_rounds || options.tolerance == 0) continue;
    const double previous = std::exchange(entropy, indeterminacy_entropy(of_truth, planes[0]));
    if (std::abs(entropy - previous) < options.tolerance) return round;
  }
  return options.max_rounds;
}

}  // namespace
}  // namespace neutrosophic

void validate(const NeutrosophicOptions& options) {
  const auto require = [](bool holds, const char* option, auto value, std::string_view rule) {
    if (!holds) refuse("{} is {}, but must be {}", option, value, rule);
  };
  require(options.alpha >= 0 && options.alpha <= 1, "--alpha", options.alpha, "from 0 to 1");
  require(options.beta >= 0 && options.beta <= 1, "--beta", options.beta, "from 0 to 1");
  require(options.window >= 3 && options.window <= neutrosophic::widest_window &&
              options.window % 2 == 1,
          "--window", options.window,
          std::format("odd, from 3 to {}", neutrosophic::widest_window));
  require(options.tolerance >= 0 && std::isfinite(options.tolerance), "--entropy-tolerance",
          options.tolerance, "a finite number, 0 or more");
  require(options.max_rounds >= 0 && options.max_rounds <= 1000, "--enhance-rounds",
          options.max_rounds, "from 0 to 1000");
  require(options.segments >= 1 && options.segments <= most_segments, "--segments",
          options.segments, std::format("from 1 to {}", most_segments));
  require(options.size >= 8 && options.size <= largest_truth && options.size % 2 == 0, "--resize",
          options.size, std::format("even, from 8 to {}", largest_truth));
}

int neutrosophic_transform(const ImageView& image, const NeutrosophicOptions& options,
                           Truth& truth) {
  neutrosophic::require_no_pixel_masked(image);
  const int size = options.size;
  Image resized = resize(image, size, size);
  thread_local neutrosophic::Planes planes;
  for (neutrosophic::Plane& plane : planes) plane.reshape(size, options.window);
  for (int y = 0; y < size; ++y) {
    neutrosophic::split_row(resized.pixel(0, y), size,
                            {planes[0].row(y), planes[1].row(y), planes[2].row(y)});
  }

  int rounds = 0;
  if (options.transform) {
    rounds = neutrosophic::run_rounds(planes, options);
  } else {
    for (neutrosophic::Plane& plane : planes) plane.stretch(0, 255);
  }

  truth.size = size;
  for (size_t c = 0; c < 3; ++c) {
    AlignedVector<float>& values = truth.planes[c];
    values.resize(round_up(truth.pixels(), 64));
    float* next = values.data();
    for (int y = 0; y < size; ++y) next = std::copy_n(planes[c].row(y), size, next);
    std::fill(next, values.data() + values.size(), 0);
  }
  return rounds;
}

}  // namespace chromatex
