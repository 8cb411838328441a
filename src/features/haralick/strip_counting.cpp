#include "features/haralick/strip_counting.hpp"

#include <algorithm>
#include <bit>

namespace chromatex {
namespace {

std::array<ptrdiff_t, 8> neighbour_offsets(ptrdiff_t across, ptrdiff_t down) {
  return {-down - across, -down,         -down + across, -across,
          across,         down - across, down,           down + across};
}

/// Sets `pairs` to the number of each centre's neighbours that are inside, and returns their sum.
uint32_t count_pairs(const Strip& strip, std::array<ptrdiff_t, 8> offsets,
                     uint8_t* __restrict pairs) {
  const uint8_t* inside = strip.inside;
  const uint8_t* centres = strip.centres;
  uint16_t total = 0;
  for (ptrdiff_t at = 0, length = ptrdiff_t(strip.length); at < length; ++at) {
    uint8_t count = 0;
    for (ptrdiff_t offset : offsets) count += inside[at + offset];
    pairs[at] = count & centres[at];
    total += pairs[at];
  }
  return total;
}

void count_marginal_by_pixels(const CountingTask& task) {
  const uint8_t* plane = task.strip.plane(task.source.plane);
  for (size_t at = 0; at < task.strip.length; ++at) task.marginal[plane[at]] += task.pairs.at[at];
}

/// Eight increments for each pixel and matrix, however many levels there are. Loads bound the loop,
/// so each pixel's neighbours are first packed into one word.
void count_by_pixels(const CountingTask& task) {
  const Strip& strip = task.strip;
  const size_t length = strip.length;
  const size_t stride = row_stride(strip.levels);
  const std::array offsets = task.offsets;
  const uint8_t* plane = strip.plane(task.source.plane);
  alignas(Quantiser::batch) uint8_t around[Strip::longest][8];
  for (size_t at = 0; at < length; ++at) {
#pragma GCC unroll 8
    for (size_t k = 0; k < 8; ++k) around[at][k] = plane[ptrdiff_t(at) + offsets[k]];
  }
  const uint8_t* pairs = task.pairs.at;
  for (const auto& centre : task.source.centres) {
    const uint8_t* centres = strip.plane(centre.plane);
    uint32_t* matrix = task.matrix(centre.matrix);
    for (size_t at = 0; at < length; ++at) {
      if (pairs[at] == 0) continue;
      uint32_t* row = matrix + centres[at] * stride;
      auto levels = std::bit_cast<uint64_t>(around[at]);
#pragma GCC unroll 8
      for (size_t k = 0; k < 8; ++k, levels >>= 8) ++row[levels & 255];
    }
  }
}

void count_the_cheapest_way(const CountingTask& task) {
  const double by_cells = cost_by_cells(task);
  const double by_rows = cost_by_rows(task);
  const double by_pixels = 1 + 8.5 * static_cast<double>(task.source.centres.size());
  if (by_cells <= std::min(by_rows, by_pixels)) {
    count_by_cells(task);
  } else if (by_rows <= by_pixels) {
    count_by_rows(task);
  } else {
    count_by_pixels(task);
  }
}

}  // namespace

void count_strip(const Strip& strip, std::span<const CooccurrenceCounter::Source> sources,
                 RunningCounts& counts) {
  const size_t lanes = counting_lanes();
  const bool vectors = lanes >= 16;
  PresentLevels present[component_count];
  for (size_t plane = 0; vectors && plane < strip.plane_count; ++plane) {
    find_levels(strip, plane, present[plane]);
  }
  std::array<ptrdiff_t, 8> offsets{};
  PixelCounts pairs;
  uint32_t pair_count = 0;
  for (size_t index = 0; index < sources.size(); ++index) {
    const CooccurrenceCounter::Source& source = sources[index];
    if (index == 0 || source.distance != sources[index - 1].distance) {
      offsets = neighbour_offsets(source.distance, source.distance * strip.row);
      pair_count = count_pairs(strip, offsets, pairs.at);
    }
    if (pair_count == 0) continue;
    counts.pairs[index] += pair_count;
    uint32_t* marginal = &counts.marginals[index * strip.levels];
    const CountingTask task{strip, source, offsets, pairs, present, marginal, counts.cells.data()};
    const bool few = vectors && present[source.plane].count <= 2 * lanes;
    (few ? count_marginal_by_cells : count_marginal_by_pixels)(task);
    if (!source.centres.empty()) (vectors ? count_the_cheapest_way : count_by_pixels)(task);
  }
}

}  // namespace chromatex
