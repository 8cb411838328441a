#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "features/neutrosophic/transform.hpp"

namespace chromatex {

constexpr int octants = 8;
constexpr int region_bins = 8;
constexpr int region_features_per_segment = octants * 4 + 3 * (2 + region_bins);

/// The octants' colours, their shares, the statistics and the histograms of all segments, in that
/// order. `labels` holds each pixel's segment.
std::vector<float> region_features(const Truth& truth, std::span<const uint8_t> labels,
                                   int segments);

constexpr int haar_features_per_plane = 6;

/// The mean and deviation of the norms of LL's rows, of LH's rows and of HL's columns, after one
/// level of the Haar transform. `size` is even.
std::array<float, haar_features_per_plane> haar_features(const float* plane, size_t size);

}  // namespace chromatex
