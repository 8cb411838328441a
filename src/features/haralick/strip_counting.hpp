#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "features/haralick/cooccurrence.hpp"
#include "features/haralick/strips.hpp"

// Three ways to count a strip: by cells, by rows and by pixels, for few, more and many levels. Each
// plane takes the one that is cheapest for the levels that occur there. Costs are in rough cycles a
// pixel.
namespace chromatex {

/// Adds the strip's pairs, with the sources' distances in steps. It may add anything to the rows
/// and columns of implied levels, and above the diagonal of a plane's matrix with itself.
void count_strip(const Strip& strip, std::span<const CooccurrenceCounter::Source> sources,
                 RunningCounts& counts);

/// A byte for each pixel of a strip.
struct alignas(Quantiser::batch) PixelCounts {
  uint8_t at[Strip::longest];
};

/// The levels of a plane that may occur in a strip or its halo, ascending, without the implied one.
struct PresentLevels {
  size_t count;
  std::array<uint8_t, 256> levels;
};

/// The work for one source in one strip.
struct CountingTask {
  const Strip& strip;
  const CooccurrenceCounter::Source& source;
  const std::array<ptrdiff_t, 8>& offsets;  // of the neighbours
  const PixelCounts& pairs;      // how many of them are inside; 0 unless the pixel is a centre
  const PresentLevels* present;  // by plane
  uint32_t* marginal;
  uint32_t* cells;

  uint32_t* matrix(size_t index) const {
    return cells + index * strip.levels * row_stride(strip.levels);
  }
};

/// The bytes in a vector. The functions below need 16 or more.
size_t counting_lanes();

void find_levels(const Strip& strip, size_t plane, PresentLevels& present);

void count_marginal_by_cells(const CountingTask& task);
double cost_by_cells(const CountingTask& task);
void count_by_cells(const CountingTask& task);

double cost_by_rows(const CountingTask& task);
void count_by_rows(const CountingTask& task);

}  // namespace chromatex
