// Counting by cells. Let n_j(p) be how many neighbours of pixel p are at level j. Cell (i, j) is
// the sum of n_j over the pixels at level i, which is one masked addition for a whole vector of
// pixels. The work grows with the square of the number of levels that occur.
#include <algorithm>
#include <array>
#include <utility>

#include "features/haralick/strip_counting.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "features/haralick/count_by_cells_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace chromatex::HWY_NAMESPACE {
namespace {
namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<uint8_t, Quantiser::batch> bytes;

size_t byte_lanes() { return hn::Lanes(bytes); }

#if HWY_TARGET == HWY_SCALAR

// Dispatch needs these names, but a single lane has no table look-up and always counts by pixels.
void list_levels(const Strip&, size_t, PresentLevels&) { HWY_ABORT("needs vectors"); }
void sum_marginal(const CountingTask&) { HWY_ABORT("needs vectors"); }
void sum_cells(const CountingTask&) { HWY_ABORT("needs vectors"); }

#else

using Bytes = hn::Vec<decltype(bytes)>;
constexpr hn::Repartition<uint16_t, decltype(bytes)> shorts;
constexpr hn::Repartition<uint64_t, decltype(bytes)> longs;

/// A block of cells is summed in registers.
constexpr size_t block_columns = 8;
constexpr size_t block_cells = (HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX3_DL) ? 24 : 10;
constexpr size_t block_rows(size_t columns) {
  size_t rows = 4;
  while (rows * columns > block_cells) --rows;
  return rows;
}

/// A table of 16 covers the levels base .. base + 14. Its last entry stands for all others.
constexpr int window = 15;
HWY_INLINE Bytes in_window(Bytes levels, int base) {
  return hn::Min(levels - hn::Set(bytes, base), hn::Set(bytes, window));
}

void list_levels(const Strip& strip, size_t plane, PresentLevels& present) {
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
    // Past this many levels, the search costs more than it saves, so all the rest are listed.
    const bool enough = present.count > 2 * hn::Lanes(bytes);
    Bytes seen = hn::Set(bytes, enough ? 255 : 0);
    for (size_t at = 0; at < count && !enough; at += hn::Lanes(bytes)) {
      const Bytes levels = in_window(hn::Load(bytes, begin + at), base);
      seen = hn::Or(seen, hn::TableLookupBytes(table, levels));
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
HWY_NOINLINE void count_neighbours(const CountingTask& task, const uint8_t* levels, size_t count,
                                   PixelCounts* counts) {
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
  const std::array offsets = task.offsets;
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
void sum_block(const Row* rows, const PixelCounts* counts, const uint8_t* columns, size_t length) {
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
void sum_rows(std::span<const Row> rows, const PixelCounts* counts, const uint8_t* columns,
              size_t length) {
  static constexpr auto kernels = block_kernels(std::make_index_sequence<4 * block_columns>());
  while (!rows.empty()) {
    const size_t height = std::min(rows.size(), block_rows(rows[0].columns));
    kernels[4 * (rows[0].columns - 1) + height - 1](rows.data(), counts, columns, length);
    rows = rows.subspan(height);
  }
}

void sum_marginal(const CountingTask& task) {
  const PresentLevels& present = task.present[task.source.plane];
  Row rows[256];
  for (size_t i = 0; i < present.count; ++i) {
    const uint8_t level = present.levels[i];
    rows[i] = {task.strip.plane(task.source.plane), task.marginal + level, level, 1};
  }
  const uint8_t column = 0;
  sum_rows({rows, present.count}, &task.pairs, &column, task.strip.length);
}

void sum_cells(const CountingTask& task) {
  const PresentLevels& neighbours = task.present[task.source.plane];
  const size_t stride = row_stride(task.strip.levels);
  PixelCounts counts[block_columns];
  Row rows[512];
  for (size_t first = 0, width = 0; first < neighbours.count; first += width) {
    const uint8_t* columns = &neighbours.levels[first];
    const size_t left = neighbours.count - first;
    width = left >= 2 * block_columns ? block_columns
            : left > block_columns    ? (left + 1) / 2
                                      : left;
    while (columns[width - 1] - columns[0] >= window) --width;
    count_neighbours(task, columns, width, counts);

    size_t height = 0;
    for (const auto& centre : task.source.centres) {
      const PresentLevels& centres = task.present[centre.plane];
      if (height + centres.count > std::size(rows)) {
        sum_rows({rows, std::exchange(height, 0)}, counts, columns, task.strip.length);
      }
      const uint8_t* plane = task.strip.plane(centre.plane);
      uint32_t* matrix = task.matrix(centre.matrix);
      // Of a symmetric matrix, only the cells with j <= i.
      const bool symmetric = centre.plane == task.source.plane;
      for (size_t i = centres.count; i-- > (symmetric ? first : 0);) {
        const uint8_t level = centres.levels[i];
        rows[height++] = {plane, matrix + level * stride, level,
                          uint8_t(symmetric ? std::min(width, i - first + 1) : width)};
      }
    }
    sum_rows({rows, height}, counts, columns, task.strip.length);
  }
}

#endif

}  // namespace
}  // namespace chromatex::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace chromatex {

HWY_EXPORT(byte_lanes);
HWY_EXPORT(list_levels);
HWY_EXPORT(sum_marginal);
HWY_EXPORT(sum_cells);

size_t counting_lanes() { return HWY_DYNAMIC_DISPATCH(byte_lanes)(); }

void find_levels(const Strip& strip, size_t plane, PresentLevels& present) {
  HWY_DYNAMIC_DISPATCH(list_levels)(strip, plane, present);
}

void count_marginal_by_cells(const CountingTask& task) { HWY_DYNAMIC_DISPATCH(sum_marginal)(task); }

double cost_by_cells(const CountingTask& task) {
  size_t rows = 10;  // count_neighbours() costs about as much as 10 rows
  for (const auto& centre : task.source.centres) {
    rows += task.present[centre.plane].count / (centre.plane == task.source.plane ? 2 : 1);
  }
  // Only AVX-512 adds under a mask in one instruction.
  const size_t lanes = counting_lanes();
  return double(rows * task.present[task.source.plane].count) * (lanes == 64 ? 0.3 : 0.6) /
         double(lanes);
}

void count_by_cells(const CountingTask& task) { HWY_DYNAMIC_DISPATCH(sum_cells)(task); }

}  // namespace chromatex
#endif
