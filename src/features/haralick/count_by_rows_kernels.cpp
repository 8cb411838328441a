// Counting by rows. A pixel adds the histogram of its neighbours, a sum of one-hot vectors, to the
// row of its own level. The work grows with the number of vectors that a row needs.
#include <algorithm>
#include <array>

#include "features/haralick/strip_counting.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "features/haralick/count_by_rows_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace chromatex::HWY_NAMESPACE {
namespace {
namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<uint16_t, CountMatrix::slack> shorts;  // a strip's counts fit 16 bits
using Shorts = hn::Vec<decltype(shorts)>;
constexpr size_t row_lanes = hn::MaxLanes(shorts);

/// Matrices that share one sweep's histograms.
constexpr size_t sweep_matrices = 3;
/// Pixels use two copies of a row in turn, so that an addition seldom waits for the one before.
constexpr size_t row_size = 2 * row_lanes;

/// Row k has a 1 in lane k, and the last row is 0.
alignas(64) constexpr auto one_hot = [] {
  std::array<uint16_t, (row_lanes + 1) * row_lanes> table{};
  for (size_t lane = 0; lane < row_lanes; ++lane) table[lane * row_lanes + lane] = 1;
  return table;
}();

/// One matrix's sums during a sweep, and the row that each pixel adds to.
struct Rows {
  alignas(64) uint16_t sums[256 * row_size];
  alignas(64) uint16_t of_pixel[Strip::longest];

  void start(const CountingTask& task, size_t plane) {
    const PresentLevels& present = task.present[plane];
    // Its row takes the pixels that are in no pair, since their own rows may never be cleared.
    const uint8_t implied = task.strip.implied[plane];
    std::fill_n(sums + implied * row_size, row_size, 0);
    for (size_t i = 0; i < present.count; ++i) {
      std::fill_n(sums + present.levels[i] * row_size, row_size, 0);
    }
    const uint8_t* levels = task.strip.plane(plane);
    const uint8_t* pairs = task.pairs.at;
    for (size_t at = 0, length = task.strip.length; at < length; ++at) {
      const uint8_t level = levels[at];
      of_pixel[at] = (pairs[at] != 0 ? level : implied) * row_size;
    }
  }

  void add_to(uint32_t* matrix, size_t stride, const PresentLevels& present) const {
    for (size_t i = 0; i < present.count; ++i) {
      const uint16_t* row = sums + present.levels[i] * row_size;
      uint32_t* cells = matrix + present.levels[i] * stride;
      for (size_t j = 0; j < row_lanes; ++j) cells[j] += uint16_t(row[j] + row[row_lanes + j]);
    }
  }
};

/// Counts one vector of columns, from the level `base` on, for the centres from `first` on.
template <size_t Matrices>
void sweep(const CountingTask& task, size_t first, int base) {
  const Strip& strip = task.strip;
  const auto* centres = &task.source.centres[first];
  Rows rows[Matrices];
  for (size_t m = 0; m < Matrices; ++m) rows[m].start(task, centres[m].plane);

  const auto length = static_cast<ptrdiff_t>(strip.length);
  const auto halo = static_cast<ptrdiff_t>(strip.halo);
  alignas(64) uint16_t hot_of[Strip::longest + 2 * Strip::longest_halo];
  const uint8_t* plane = strip.plane(task.source.plane) - halo;
  for (ptrdiff_t at = 0; at < length + 2 * halo; ++at) {
    hot_of[at] = std::min<uint16_t>(plane[at] - base, row_lanes) * row_lanes;
  }
  const auto hot = [&](ptrdiff_t at)
                       HWY_ATTR { return hn::Load(shorts, &one_hot[hot_of[halo + at]]); };

  const ptrdiff_t across = task.source.distance;
  const ptrdiff_t down = across * strip.row;
  for (ptrdiff_t start = 0; start < across; ++start) {
    // The sum over a column of the neighbourhood serves three pixels in turn.
    Shorts left = hot(start - across - down) + hot(start - across + down) + hot(start - across);
    Shorts ends = hot(start - down) + hot(start + down);
    Shorts here = ends + hot(start);
    const auto step = [&](ptrdiff_t at, size_t copy) HWY_ATTR {
      const Shorts next_ends = hot(at + across - down) + hot(at + across + down);
      const Shorts right = next_ends + hot(at + across);
      const Shorts around = left + ends + right;
#pragma GCC unroll 3
      for (Rows& matrix : rows) {
        uint16_t* row = matrix.sums + copy * row_lanes + matrix.of_pixel[at];
        hn::Store(hn::Load(shorts, row) + around, shorts, row);
      }
      left = here;
      here = right;
      ends = next_ends;
    };
    ptrdiff_t at = start;
    for (; at + across < length; at += 2 * across) {
      step(at, 0);
      step(at + across, 1);
    }
    if (at < length) step(at, 0);
  }

  for (size_t m = 0; m < Matrices; ++m) {
    rows[m].add_to(task.matrix(centres[m].matrix) + base, row_stride(strip.levels),
                   task.present[centres[m].plane]);
  }
}

/// Calls visit(first, matrices, base) for each sweep that the task needs.
template <class Visit>
void for_each_sweep(const CountingTask& task, Visit visit) {
  const PresentLevels& columns = task.present[task.source.plane];
  const size_t matrices = task.source.centres.size();
  for (size_t j = 0, end = 0; j < columns.count; ++j) {
    if (columns.levels[j] < end) continue;
    end = columns.levels[j] + row_lanes;
    for (size_t first = 0; first < matrices; first += sweep_matrices) {
      visit(first, std::min(matrices - first, sweep_matrices), columns.levels[j]);
    }
  }
}

double sweep_cost(const CountingTask& task) {
  double cost = 0;
  for_each_sweep(task, [&](size_t, size_t matrices, int) { cost += 2.5 + 1.3 * double(matrices); });
  return cost;
}

void sweep_rows(const CountingTask& task) {
  static constexpr std::array sweeps{&sweep<1>, &sweep<2>, &sweep<sweep_matrices>};
  for_each_sweep(task, [&](size_t first, size_t matrices, int base) {
    sweeps[matrices - 1](task, first, base);
  });
}

}  // namespace
}  // namespace chromatex::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace chromatex {

HWY_EXPORT(sweep_cost);
HWY_EXPORT(sweep_rows);

double cost_by_rows(const CountingTask& task) { return HWY_DYNAMIC_DISPATCH(sweep_cost)(task); }

void count_by_rows(const CountingTask& task) { HWY_DYNAMIC_DISPATCH(sweep_rows)(task); }

}  // namespace chromatex
#endif
