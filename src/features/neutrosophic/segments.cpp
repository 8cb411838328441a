#include "features/neutrosophic/segments.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/matrix.hpp"
#include "features/neutrosophic/segments_kernels.hpp"

namespace chromatex {
namespace kmeans {
namespace {

constexpr int most_rounds = 30;
constexpr double converged_shift = 1e-3;
constexpr int brightness_bins = 3 * 1024 + 1;
constexpr uint8_t no_band = 255;

using Centre = std::array<double, 3>;

// Labels equal bands of the pixels in order of brightness, then of position. A histogram settles
// most pixels; only those in a bin that a band's edge cuts need ordering.
AlignedVector<uint8_t> brightness_bands(const Truth& truth, size_t bands) {
  const size_t pixels = truth.pixels();
  thread_local AlignedVector<uint16_t> bin_of_pixel;
  bin_of_pixel.resize(truth.planes[0].size());
  uint16_t* bins = bin_of_pixel.data();
  const auto& [r, g, b] = truth.planes;
  for (size_t i = 0; i < pixels; ++i) bins[i] = static_cast<int>(1024 * (r[i] + g[i] + b[i]));
  std::array<uint32_t, brightness_bins> counts{};
  for (size_t i = 0; i < pixels; ++i) ++counts[bins[i]];

  const auto band_end = [&](size_t band) {
    return (band + 1) * (pixels / bands) + std::min(band + 1, pixels % bands);
  };
  struct CutBin {
    size_t rank;  // of its darkest pixel
    size_t band;
    std::vector<uint64_t> keys;  // brightness, then position
  };
  std::vector<CutBin> cut_bins;
  std::array<uint8_t, brightness_bins> band_of_bin;  // from `bands` up: a position in cut_bins
  for (size_t bin = 0, rank = 0, band = 0; rank < pixels; rank += counts[bin++]) {
    while (rank >= band_end(band)) ++band;
    const bool whole = rank + counts[bin] <= band_end(band);
    band_of_bin[bin] = whole ? band : bands + cut_bins.size();
    if (!whole) cut_bins.push_back({rank, band, {}});
  }

  AlignedVector<uint8_t> labels(truth.planes[0].size(), no_band);
  uint8_t* label = labels.data();
  for (size_t i = 0; i < pixels; ++i) {
    const uint8_t band = band_of_bin[bins[i]];
    label[i] = band;
    if (band < bands) continue;
    // Floats that are not negative order as their bits do.
    const uint64_t brightness = std::bit_cast<uint32_t>(r[i] + g[i] + b[i]);
    cut_bins[band - bands].keys.push_back(brightness << 32 | i);
  }
  for (auto& [rank, band, keys] : cut_bins) {
    const bool sorted = std::is_sorted(keys.begin(), keys.end());
    for (auto next = keys.begin(); next != keys.end(); ++band) {
      const auto end = keys.begin() + std::min(keys.size(), band_end(band) - rank);
      if (!sorted) std::nth_element(next, end, keys.end());
      for (; next != end; ++next) label[static_cast<uint32_t>(*next)] = band;
    }
  }
  return labels;
}

// Moves each centre that has pixels to their mean; returns the largest move in any channel.
double move_centres(std::span<const Moments> moments, std::span<Centre> centres) {
  double shift = 0;
  for (size_t k = 0; k < centres.size(); ++k) {
    for (size_t c = 0; c < 3 && moments[k].count > 0; ++c) {
      const double mean = double(moments[k].sums[c]) / double(moments[k].count) / truth_steps;
      shift = std::max(shift, std::abs(mean - centres[k][c]));
      centres[k][c] = mean;
    }
  }
  return shift;
}

std::vector<Discriminant> discriminants_of(std::span<const Centre> centres) {
  std::vector<Discriminant> discriminants;
  for (const Centre& centre : centres.subspan(1)) {
    Discriminant& discriminant = discriminants.emplace_back();
    double bias = 0;
    for (size_t c = 0; c < 3; ++c) {
      discriminant.weights[c] = static_cast<float>(2 * (centres[0][c] - centre[c]));
      bias += centre[c] * centre[c] - centres[0][c] * centres[0][c];
    }
    discriminant.bias = static_cast<float>(bias);
  }
  return discriminants;
}

void renumber_by_brightness(std::span<const Centre> centres, std::span<uint8_t> labels) {
  const auto brightness = [&](int k) { return centres[k][0] + centres[k][1] + centres[k][2]; };
  Indices order = first_indices(centres.size());
  std::stable_sort(order.begin(), order.end(),
                   [&](int a, int b) { return brightness(a) < brightness(b); });
  if (std::is_sorted(order.begin(), order.end())) return;
  std::array<uint8_t, most_segments> numbers{};
  for (size_t rank = 0; rank < order.size(); ++rank) numbers[order[rank]] = rank;
  for (uint8_t& label : labels) label = numbers[label];
}

}  // namespace
}  // namespace kmeans

AlignedVector<uint8_t> find_segments(const Truth& truth, int segments) {
  if (segments == 1) return AlignedVector<uint8_t>(truth.pixels(), 0);
  AlignedVector<uint8_t> labels = kmeans::brightness_bands(truth, segments);
  std::vector<kmeans::Moments> moments(segments);
  std::vector<kmeans::Centre> centres(segments);
  kmeans::add_moments(truth, labels.data(), moments);
  kmeans::move_centres(moments, centres);
  for (int round = 0; round < kmeans::most_rounds; ++round) {
    kmeans::reassign(truth, kmeans::discriminants_of(centres), labels.data(), moments);
    if (kmeans::move_centres(moments, centres) < kmeans::converged_shift) break;
  }
  labels.resize(truth.pixels());
  kmeans::renumber_by_brightness(centres, labels);
  return labels;
}

}  // namespace chromatex
