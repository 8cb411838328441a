#include "features/neutrosophic/region_features.hpp"

#include <algorithm>
#include <cmath>

#include "features/neutrosophic/segments.hpp"

namespace chromatex {
namespace {

// Sums over the pixels of one segment and octant whose value in one channel falls in one bin.
// Every region feature follows from these, at two additions a pixel and channel.
struct RegionCell {
  static constexpr int count_shift = 41;
  static_assert(uint64_t{largest_truth} * largest_truth * truth_steps < uint64_t{1} << count_shift);

  uint64_t count_and_sum = 0;
  uint64_t squares = 0;

  double count() const { return double(count_and_sum >> count_shift); }
  double sum() const { return double(count_and_sum % (uint64_t{1} << count_shift)) / truth_steps; }
  void operator+=(const RegionCell& other) {
    count_and_sum += other.count_and_sum;
    squares += other.squares;
  }
};

size_t region_cell(size_t segment, size_t octant, size_t channel, size_t bin) {
  return ((segment * octants + octant) * 3 + channel) * region_bins + bin;
}

std::vector<RegionCell> sum_region_cells(const Truth& truth, std::span<const uint8_t> labels,
                                         int segments) {
  // In one struct, the compiler would add these two as a vector, which is slow on a repeated cell.
  std::vector<uint64_t> counts_and_sums(region_cell(segments, 0, 0, 0));
  std::vector<uint64_t> squares(counts_and_sums.size());
  constexpr size_t run_length = 64;
  for (size_t begin = 0; begin < labels.size(); begin += run_length) {
    const size_t count = std::min(run_length, labels.size() - begin);
    std::array<std::array<int32_t, run_length>, 3> steps;
    for (size_t c = 0; c < 3; ++c) {
      const float* values = &truth.planes[c][begin];
      for (size_t i = 0; i < run_length; ++i) steps[c][i] = int32_t(values[i] * truth_steps);
    }
    std::array<std::array<uint32_t, run_length>, 3> places;
    for (size_t i = 0; i < count; ++i) {
      const auto upper = [&](int c) { return int(steps[c][i] >= truth_steps / 2); };
      const int first =
          (labels[begin + i] * octants + 4 * upper(0) + 2 * upper(1) + upper(2)) * 3 * region_bins;
      for (int c = 0; c < 3; ++c) {
        const uint32_t below_one = steps[c][i] - int(steps[c][i] == truth_steps);
        places[c][i] = first + c * region_bins + below_one / (truth_steps / region_bins);
      }
    }
    for (size_t i = 0; i < count; ++i) {
      for (size_t c = 0; c < 3; ++c) {
        const uint64_t value = static_cast<uint32_t>(steps[c][i]);
        counts_and_sums[places[c][i]] += uint64_t{1} << RegionCell::count_shift | value;
        squares[places[c][i]] += value * value;
      }
    }
  }
  std::vector<RegionCell> cells;
  for (size_t i = 0; i < squares.size(); ++i) cells.push_back({counts_and_sums[i], squares[i]});
  return cells;
}

// Eight running sums let this compile to vector code with a fixed order.
double norm_from_squares(std::span<const float> squares) {
  std::array<float, 8> sums{};
  for (size_t i = 0; i < squares.size(); i += sums.size()) {
    for (size_t k = 0; k < sums.size(); ++k) sums[k] += squares[i + k];
  }
  double total = 0;
  for (float sum : sums) total += sum;
  return std::sqrt(total);
}

}  // namespace

std::vector<float> region_features(const Truth& truth, std::span<const uint8_t> labels,
                                   int segments) {
  const std::vector<RegionCell> cells = sum_region_cells(truth, labels, segments);
  const auto pixels = static_cast<double>(labels.size());
  std::vector<float> colours, shares, statistics, histograms;
  for (int segment = 0; segment < segments; ++segment) {
    std::array<std::array<RegionCell, region_bins>, 3> by_bin{};
    for (int octant = 0; octant < octants; ++octant) {
      for (int c = 0; c < 3; ++c) {
        RegionCell all;
        for (int bin = 0; bin < region_bins; ++bin) {
          all += cells[region_cell(segment, octant, c, bin)];
          by_bin[c][bin] += cells[region_cell(segment, octant, c, bin)];
        }
        const double middle = (octant >> (2 - c) & 1) != 0 ? 0.75 : 0.25;
        colours.push_back(all.count() > 0 ? all.sum() / all.count() : middle);
        if (c == 0) shares.push_back(all.count() / pixels);
      }
    }
    for (const auto& bins : by_bin) {
      RegionCell all;
      for (const RegionCell& bin : bins) {
        histograms.push_back(bin.count() / pixels);
        all += bin;
      }
      const double count = std::max(all.count(), 1.0);
      const double mean = all.sum() / count;
      const double mean_square = double(all.squares) / truth_steps / truth_steps / count;
      statistics.push_back(mean);
      statistics.push_back(std::sqrt(std::max(mean_square - mean * mean, 0.0)));
    }
  }
  for (const auto* block : {&shares, &statistics, &histograms}) {
    colours.insert(colours.end(), block->begin(), block->end());
  }
  return colours;
}

std::array<float, haar_features_per_plane> haar_features(const float* plane, size_t size) {
  const size_t half = size / 2;
  std::vector<float> ll(round_up(half, 8)), lh(ll.size()), hl(half);  // squares, times 4
  std::array<std::vector<double>, 3> norms;
  for (size_t y = 0; y < half; ++y) {
    const float* top = plane + 2 * y * size;
    const float* bottom = top + size;
    for (size_t x = 0; x < half; ++x) {
      const float upper = top[2 * x] + top[2 * x + 1];
      const float lower = bottom[2 * x] + bottom[2 * x + 1];
      const float across = (top[2 * x] - top[2 * x + 1]) + (bottom[2 * x] - bottom[2 * x + 1]);
      ll[x] = (upper + lower) * (upper + lower);
      lh[x] = (upper - lower) * (upper - lower);
      hl[x] += across * across;
    }
    norms[0].push_back(norm_from_squares(ll) / 2);
    norms[1].push_back(norm_from_squares(lh) / 2);
  }
  for (double squares : hl) norms[2].push_back(std::sqrt(squares) / 2);

  std::array<float, haar_features_per_plane> features;
  for (size_t band = 0; band < norms.size(); ++band) {
    double sum = 0;
    for (double norm : norms[band]) sum += norm;
    const double mean = sum / half;
    double scatter = 0;
    for (double norm : norms[band]) scatter += (norm - mean) * (norm - mean);
    features[2 * band] = mean;
    features[2 * band + 1] = std::sqrt(scatter / half);
  }
  return features;
}

}  // namespace chromatex
