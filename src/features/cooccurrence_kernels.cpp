// Two ways to count a strip, chosen for each plane by the levels that occur there.
//
// By cells: let n_j(p) be how many neighbours of pixel p are at level j. Cell (i, j) is the sum of
// n_j over the pixels at level i, which is one masked addition for a whole vector of pixels. The
// work grows with the number of cells.
//
// By pixels: eight increments for each pixel and matrix, however many levels there are.
#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "features/cooccurrence_strips.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "features/cooccurrence_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace chromatex::HWY_NAMESPACE {
namespace {
namespace hn = hwy::HWY_NAMESPACE;

using Source = CooccurrenceCounter::Source;
using Offsets = std::array<ptrdiff_t, 8>;
constexpr hn::CappedTag<uint8_t, Quantiser::batch> bytes;
using Bytes = hn::Vec<decltype(bytes)>;

/// A byte for each pixel of a strip.
struct alignas(Quantiser::batch) Counts {
  uint8_t at[Strip::longest];
};

/// What one source adds to.
struct Task {
  const Strip& strip;
  const Source& source;
  const Offsets& offsets;
  const Counts& pairs;  // of each centre
  uint32_t* marginal;
  uint32_t* cells;

  uint32_t* matrix(size_t index) const { return cells + index * strip.levels * row_stride(strip.levels); }
};

/// Returns their sum.
uint32_t count_pairs(const Strip& strip, const Offsets& offsets, Counts& pairs) {
  for (size_t at = 0; at < strip.length; at += hn::Lanes(bytes)) {
    Bytes sum = hn::Zero(bytes);
    for (ptrdiff_t offset : offsets) sum = sum + hn::LoadU(bytes, strip.inside + at + offset);
    hn::Store(hn::And(sum, hn::Load(bytes, strip.centres + at)), bytes, pairs.at + at);
  }
  uint16_t total = 0;
  for (size_t at = 0; at < strip.length; ++at) total += pairs.at[at];
  return total;
}

void count_marginal_by_pixels(const Task& task) {
  const uint8_t* plane = task.strip.plane(task.source.plane);
  for (size_t at = 0; at < task.strip.length; ++at) task.marginal[plane[at]] += task.pairs.at[at];
}

/// Loads bound this loop, so each pixel's neighbours are first packed into one word.
HWY_NOINLINE void count_by_pixels(const Task& task) {
  const Strip& strip = task.strip;
  const size_t length = strip.length;
  const size_t stride = row_stride(strip.levels);
  const Offsets offsets = task.offsets;
  const uint8_t* plane = strip.plane(task.source.plane);
  alignas(Quantiser::batch) uint8_t around[Strip::longest][8];
  for (size_t at = 0; at < length; ++at) {
#pragma GCC unroll 8
    for (size_t k = 0; k < 8; ++k) around[at][k] = plane[ptrdiff_t(at) + offsets[k]];
  }
  const uint8_t* pairs = task.pairs.at;
  for (const auto& partner : task.source.partners) {
    const uint8_t* centres = strip.plane(partner.plane);
    uint32_t* matrix = task.matrix(partner.matrix);
    for (size_t at = 0; at < length; ++at) {
      if (pairs[at] == 0) continue;
      uint32_t* row = matrix + centres[at] * stride;
      auto levels = std::bit_cast<uint64_t>(around[at]);
#pragma GCC unroll 8
      for (size_t k = 0; k < 8; ++k, levels >>= 8) ++row[levels & 255];
    }
  }
}

#if HWY_TARGET != HWY_SCALAR

constexpr hn::Repartition<uint16_t, decltype(bytes)> shorts;
constexpr hn::Repartition<uint64_t, decltype(bytes)> longs;

/// A block of cells is summed in registers.
constexpr size_t block_columns = 8;
constexpr size_t block_cells = (HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX3_DL) ? 24 : 10;
constexpr size_t block_rows(size_t columns) {
size_t rows = 4;
while (rows * columns > block_cells) --rows;
return rows; }

/// The levels that a plane has in a strip and its halo, but for the implied one, in rising order.
struct Present {
  size_t count;
  std::array<uint8_t, 256> levels;
};

/// A table of 16 covers the levels base .. base + 14. Its last entry stands for all others.
constexpr int window = 15;
HWY_INLINE Bytes in_window(Bytes levels, int base) {
  return hn::Min(levels - hn::Set(bytes, base), hn::Set(bytes, window));
}

HWY_NOINLINE void find_levels(const Strip& strip, size_t plane, Present& present) {
  const uint8_t* begin = strip.plane(plane) - strip.halo;
  const size_t count = strip.length + 2 * strip.halo;
  uint8_t low = 0;
  uint8_t high = strip.levels - 1;
  if (strip.levels > 16) {
    std::swap(low, high);
    for (size_t at = 0; at < count; ++at) {
      low = std::min(low, begin[at]);
      high = std::max(high, begin[at]);
    }
  }
  alignas(16) static constexpr uint8_t bit_of[16] = {1, 2, 4, 8, 16, 32, 64, 128};
  const Bytes table = hn::LoadDup128(bytes, bit_of);
  present.count = 0;
  for (int base = low; base <= high; base += 8) {
    Bytes seen = hn::Zero(bytes);
    // With this many levels, counting will hardly go by cells: list the rest unseen.
    if (present.count > hn::Lanes(bytes)) seen = hn::Not(seen);
    for (size_t at = 0; at < count && present.count <= hn::Lanes(bytes); at += hn::Lanes(bytes)) { seen =
          hn::Or(seen, hn::TableLookupBytes(table, in_window(hn::Load(bytes, begin + at), base)));
    }
    alignas(64) uint64_t words[Quantiser::batch / 8];
    hn::Store(hn::BitCast(longs, seen), longs, words);
    uint64_t bits = 0;
    for (size_t word = 0; word < hn::Lanes(longs); ++word) bits |= words[word];
    for (int shift : {32, 16, 8}) bits |= bits >> shift;
    for (int bit = 0; bit < 8 && base + bit <= high; ++bit) {
      present.levels[present.count] = base + bit;
      present.count += (bits >> bit) & (base + bit != strip.implied[plane] ? 1 : 0);
    }
  }
}

/// n_j for a few levels j within one window, and 0 where a pixel is no centre. A count is at most
/// 8, so two levels share each byte on the way.
HWY_NOINLINE void count_neighbours(const Task& task, const uint8_t* levels, size_t count, Counts* counts) {
  const Strip& strip = task.strip;
  const bool windowed = strip.levels > 16;
  const int base = windowed ? levels[0] : 0;
  const Bytes entries = hn::And(hn::Iota(bytes, 0), hn::Set(bytes, 15));
  Bytes tables[block_columns / 2];
  for (size_t j = 0; j < count; ++j) {
    const Bytes one = hn::IfThenElseZero(entries == hn::Set(bytes, levels[j] - base),
                                         hn::Set(bytes, j % 2 == 0 ? 1 : 16));
    tables[j / 2] = j % 2 == 0 ? one : hn::Or(tables[j / 2], one);
  }
  const Offsets offsets = task.offsets;
  const uint8_t* plane = strip.plane(task.source.plane);
  const uint8_t* centres = strip.centres;
  for (size_t at = 0, length = strip.length; at < length; at += hn::Lanes(bytes)) {
    Bytes around[8];
#pragma GCC unroll 8
    for (size_t k = 0; k < 8; ++k) around[k] = hn::LoadU(bytes, plane + at + offsets[k]);
    if (windowed) {
#pragma GCC unroll 8
      for (Bytes& neighbour : around) neighbour = in_window(neighbour, base);
    }
    const Bytes nibble = hn::And(hn::Load(bytes, centres + at), hn::Set(bytes, 15));
#pragma GCC unroll 4
    for (size_t j = 0; j < block_columns; j += 2) {
      if (j >= count) break;
      Bytes sum = hn::Zero(bytes);
#pragma GCC unroll 8
      for (const Bytes& neighbour : around)
        sum = sum + hn::TableLookupBytes(tables[j / 2], neighbour);
      const Bytes upper = hn::BitCast(bytes, hn::ShiftRight<4>(hn::BitCast(shorts, sum)));
      hn::Store(hn::And(sum, nibble), bytes, counts[j].at + at);
      hn::Store(hn::And(upper, nibble), bytes, counts[j + 1].at + at);
    }
  }
}

HWY_INLINE Bytes add_where(hn::Mask<decltype(bytes)> mask, Bytes sum, Bytes addend) {
#if (HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX3_DL)
  // From an intrinsic, GCC 12 copies every sum to another register and back.
  asm("vpaddb %1, %0, %0%{%2%}" : "+v"(sum.raw) : "v"(addend.raw), "Yk"(mask.raw));
  return sum;
#else
  return sum + hn::IfThenElseZero(mask, addend);
#endif
}

/// The pixels of one level, and the row of a matrix that they add to.
struct Row {
  const uint8_t* plane;
  uint32_t* cells;
  uint8_t level;
  uint8_t columns;  // how many of the block's it needs
};

template <size_t Rows, size_t Columns>
void sum_block(const Row* rows, const Counts* counts, const uint8_t* columns, size_t length) {
  constexpr size_t cells = Rows * Columns;
  // A byte holds 31 counts, and a strip's total fits 16 bits: four totals share a 64-bit lane.
  const size_t run = 31 * hn::Lanes(bytes);
  for (size_t start = 0; start < length; start += run) {
    Bytes sums[cells];
#pragma GCC unroll 24
    for (Bytes& sum : sums) sum = hn::Zero(bytes);
    const size_t end = std::min(length, start + run);
    size_t at = start;
    do {
      hn::Mask<decltype(bytes)> at_level[Rows];
#pragma GCC unroll 4
      for (size_t i = 0; i < Rows; ++i) {
        at_level[i] = hn::Load(bytes, rows[i].plane + at) == hn::Set(bytes, rows[i].level);
      }
#pragma GCC unroll 8
      for (size_t j = 0; j < Columns; ++j) {
        const Bytes count = hn::Load(bytes, counts[j].at + at);
#pragma GCC unroll 4
        for (size_t i = 0; i < Rows; ++i) {
          sums[i * Columns + j] = add_where(at_level[i], sums[i * Columns + j], count);
        }
      }
      at += hn::Lanes(bytes);
    } while (at < end);
#pragma GCC unroll 6
    for (size_t first = 0; first < cells; first += 4) {
      const size_t last = std::min(cells, first + 4) - 1;
      auto packed = hn::SumsOf8(sums[last]);
#pragma GCC unroll 3
      for (size_t cell = last; cell > first; --cell) {
        packed = hn::Or(hn::ShiftLeft<16>(packed), hn::SumsOf8(sums[cell - 1]));
      }
      uint64_t totals = hn::GetLane(hn::SumOfLanes(longs, packed));
#pragma GCC unroll 4
      for (size_t cell = first; cell <= last; ++cell, totals >>= 16) {
        rows[cell / Columns].cells[columns[cell % Columns]] += totals & 0xFFFF;
      }
    }
  }
}

template <size_t... Shape>
constexpr auto block_kernels(std::index_sequence<Shape...>) {
  return std::array{
      &sum_block<std::min(Shape % 4 + 1, block_rows(Shape / 4 + 1)), Shape / 4 + 1>...};
}

/// No row needs more columns than the one before it.
void sum_rows(std::span<const Row> rows, const Counts* counts, const uint8_t* columns,
              size_t length) {
  static constexpr auto kernels = block_kernels(std::make_index_sequence<4 * block_columns>());
  while (!rows.empty()) {
    const size_t height = std::min(rows.size(), block_rows(rows[0].columns));
    kernels[4 * (rows[0].columns - 1) + height - 1](rows.data(), counts, columns, length);
    rows = rows.subspan(height);
  }
}

void count_marginal_by_cells(const Task& task, const Present& present) {
  Row rows[256];
  for (size_t i = 0; i < present.count; ++i) {
    const uint8_t level = present.levels[i];
    rows[i] = {task.strip.plane(task.source.plane), task.marginal + level, level, 1};
  }
  const uint8_t column = 0;
  sum_rows({rows, present.count}, &task.pairs, &column, task.strip.length);
}

HWY_NOINLINE void count_by_cells(const Task& task, const Present* present) {
  const Present& neighbours = present[task.source.plane];
  const size_t stride = row_stride(task.strip.levels);
Counts counts[block_columns];
  Row rows[512];
  for (size_t first = 0, width = 0; first < neighbours.count; first += width) {
    const uint8_t* columns = &neighbours.levels[first];
    const size_t left = neighbours.count - first;
    width = left >= 2 * block_columns ? block_columns : left > block_columns ? (left + 1) / 2 : left;
    while (columns[width - 1] - columns[0] >= window) --width;
    count_neighbours(task, columns, width, counts);

    size_t height = 0;
    for (const auto& partner : task.source.partners) {
      const Present& centres = present[partner.plane];
      if (height + centres.count > std::size(rows)) {
        sum_rows({rows, std::exchange(height, 0)}, counts, columns, task.strip.length);
      }
      const uint8_t* plane = task.strip.plane(partner.plane);
uint32_t* matrix = task.matrix(partner.matrix);
// Of a symmetric matrix, only the cells with j <= i.
      const bool symmetric = partner.plane == task.source.plane;
      for (size_t i = centres.count; i-- > (symmetric ? first : 0);) {
        const uint8_t level = centres.levels[i];
        rows[height++] = {plane, matrix + level * stride, level,
                          uint8_t(symmetric ? std::min(width, i - first + 1) : width)};
      }
    }
    sum_rows({rows, height}, counts, columns, task.strip.length);
  }
}

/// In the time of one pixel's eight increments, about this many cells take a vector each.
constexpr size_t cells_per_pixel = (HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX3_DL) ? 22 : 13;

bool few_cells(const Source& source, const Present* present) {
  size_t rows = 10;  // stands for count_neighbours()
  for (const auto& partner : source.partners) {
    rows += present[partner.plane].count / (partner.plane == source.plane ? 2 : 1);
  }
  return rows * present[source.plane].count <
         source.partners.size() * cells_per_pixel * hn::Lanes(bytes);
}

#endif

}  // namespace

void count_strip_pairs(const Strip& strip, std::span<const Source> sources, Tally& tally) {
#if HWY_TARGET != HWY_SCALAR
  Present present[component_count];
  for (size_t plane = 0; plane < strip.plane_count; ++plane)
    find_levels(strip, plane, present[plane]);
#endif
  Offsets offsets{};
  Counts pairs;
  uint32_t pair_count = 0;
  for (size_t index = 0; index < sources.size(); ++index) {
    const Source& source = sources[index];
    if (index == 0 || source.distance != sources[index - 1].distance) {
      const ptrdiff_t across = source.distance;
      const ptrdiff_t down = across * strip.row;
      offsets = {-down - across, -down,         -down + across, -across,
                 across,         down - across, down,           down + across};
      pair_count = count_pairs(strip, offsets, pairs);
    }
    if (pair_count == 0) continue;
    tally.pairs[index] += pair_count;
    const Task task{
        strip, source, offsets, pairs, &tally.marginals[index * strip.levels], tally.cells.data()};
#if HWY_TARGET != HWY_SCALAR
    if (present[source.plane].count <= hn::Lanes(bytes)) {
      count_marginal_by_cells(task, present[source.plane]);
    } else {
      count_marginal_by_pixels(task);
    }
    if (few_cells(source, present)) {
      count_by_cells(task, present);
      continue;
    }
#else
    count_marginal_by_pixels(task);
#endif
    count_by_pixels(task);
  }
}

}  // namespace chromatex::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace chromatex {

HWY_EXPORT(count_strip_pairs);

void count_strip(const Strip& strip, std::span<const CooccurrenceCounter::Source> sources,
                 Tally& tally) {
  HWY_DYNAMIC_DISPATCH(count_strip_pairs)(strip, sources, tally);
}

}  // namespace chromatex
#endif
