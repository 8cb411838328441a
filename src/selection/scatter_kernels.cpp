#include "selection/scatter_kernels.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "selection/scatter_kernels.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h comes first.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace chromatex::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Doubles = hn::CappedTag<double, 8>;
using DoubleVector = hn::Vec<Doubles>;

void transpose_piece(const float* piece, size_t height, size_t width, float* out, size_t stride) {
  size_t columns = 0;
  size_t rows = 0;
#if HWY_TARGET != HWY_SCALAR
  const hn::FixedTag<float, 4> d;
  columns = width / 4 * 4;
  rows = height / 4 * 4;
  for (size_t column = 0; column < columns; column += 4) {
    for (size_t row = 0; row < rows; row += 4) {
      const float* from = piece + row * width + column;
      const auto a = hn::LoadU(d, from), b = hn::LoadU(d, from + width);
      const auto c = hn::LoadU(d, from + 2 * width), e = hn::LoadU(d, from + 3 * width);
      const auto low_ac = hn::InterleaveLower(d, a, c), low_be = hn::InterleaveLower(d, b, e);
      const auto high_ac = hn::InterleaveUpper(d, a, c), high_be = hn::InterleaveUpper(d, b, e);
      float* to = out + column * stride + row;
      hn::StoreU(hn::InterleaveLower(d, low_ac, low_be), d, to);
      hn::StoreU(hn::InterleaveUpper(d, low_ac, low_be), d, to + stride);
      hn::StoreU(hn::InterleaveLower(d, high_ac, high_be), d, to + 2 * stride);
      hn::StoreU(hn::InterleaveUpper(d, high_ac, high_be), d, to + 3 * stride);
    }
  }
#endif
  for (size_t column = 0; column < width; ++column) {
    for (size_t row = column < columns ? rows : 0; row < height; ++row) {
      out[column * stride + row] = piece[row * width + column];
    }
  }
}

/// Adds the products of one probe with up to four columns, over the rows from `first` to `last`.
HWY_INLINE void add_products(const ScaledColumn* columns, size_t at, size_t count,
                             const Probe& probe, size_t first, size_t last) {
  const Doubles d;
  const hn::Rebind<float, Doubles> narrow;
  const float* values[4];
  DoubleVector mean[4], total[4], within[4];
  for (size_t c = 0; c < 4; ++c) {
    const ScaledColumn& column = columns[at + std::min(c, count - 1)];
    values[c] = column.values;
    mean[c] = hn::Set(d, column.mean);
    total[c] = within[c] = hn::Zero(d);
  }
  for (size_t row = first; row < last; row += hn::Lanes(d)) {
    const auto about_mean = hn::Load(d, probe.about_mean + row);
    const auto about_class = hn::Load(d, probe.about_class + row);
    for (size_t c = 0; c < 4; ++c) {
      const auto centred = hn::PromoteTo(d, hn::Load(narrow, values[c] + row)) - mean[c];
      total[c] = hn::MulAdd(centred, about_mean, total[c]);
      within[c] = hn::MulAdd(centred, about_class, within[c]);
    }
  }
  for (size_t c = 0; c < 4; ++c) {
    if (c >= count) break;
    probe.total[at + c] += hn::GetLane(hn::SumOfLanes(d, total[c])) * columns[at + c].scale;
    probe.within[at + c] += hn::GetLane(hn::SumOfLanes(d, within[c])) * columns[at + c].scale;
  }
}

void multiply_columns(std::span<const ScaledColumn> columns, size_t begin, size_t end,
                      std::span<const Probe> probes, size_t rows) {
  for (const Probe& probe : probes) {
    std::fill(probe.total + begin, probe.total + end, 0.0);
    std::fill(probe.within + begin, probe.within + end, 0.0);
  }
  constexpr size_t cached_rows = 2048;
  for (size_t first = 0; first < rows; first += cached_rows) {
    const size_t last = std::min(rows, first + cached_rows);
    for (size_t at = begin; at < end; at += 4) {
      for (const Probe& probe : probes) {
        add_products(columns.data(), at, std::min<size_t>(4, end - at), probe, first, last);
      }
    }
  }
}

/// One step for four vectors of targets. With a and c the targets' new factors, the residual
/// within-class scatter loses c^2 (Wilks), or that of a times the pivot's direction (trace).
template <bool trace>
HWY_INLINE void eliminate_step(const EliminationStep& step, size_t target, double* panel) {
  const Doubles d;
  const size_t lanes = hn::Lanes(d);
  const Pivot& pivot = *step.pivot;
  DoubleVector total[4], within[4], mixed[4];
  for (size_t v = 0; v < 4; ++v) {
    total[v] = hn::LoadU(d, step.total + target + v * lanes);
    within[v] = hn::LoadU(d, step.within + target + v * lanes);
    mixed[v] = hn::Zero(d);
  }
  double* factors = panel + 2 * panel_width;
  for (size_t earlier = 0; earlier < pivot.total.size(); ++earlier, factors += 2 * panel_width) {
    for (size_t v = 0; v < 4; ++v) {
      const auto a = hn::Load(d, factors + v * lanes);
      const auto c = hn::Load(d, factors + panel_width + v * lanes);
      total[v] = hn::NegMulAdd(hn::Set(d, pivot.total[earlier]), a, total[v]);
      within[v] = hn::NegMulAdd(hn::Set(d, pivot.within[earlier]), c, within[v]);
      if (trace) mixed[v] = hn::MulAdd(hn::Set(d, pivot.whitened[earlier]), a, mixed[v]);
    }
  }
  for (size_t v = 0; v < 4; ++v) {
    const auto a = total[v] * hn::Set(d, pivot.total_scale);
    const auto c = within[v] * hn::Set(d, pivot.within_scale);
    hn::Store(a, d, factors + v * lanes);
    hn::Store(c, d, factors + panel_width + v * lanes);
    const auto lost =
        trace ? a * (hn::Set(d, 2) * (c - mixed[v]) - a * hn::Set(d, pivot.whitened.back()))
              : c * c;
    double* rest = panel + v * lanes;
    hn::Store(hn::Load(d, rest) - a * a, d, rest);
    hn::Store(hn::Load(d, rest + panel_width) - lost, d, rest + panel_width);
  }
}

void eliminate_panel(std::span<const EliminationStep> steps, size_t first_step, size_t first_target,
                     double* panel) {
  for (size_t at = 0; at < panel_width; at += 4 * hn::Lanes(Doubles())) {
    for (const EliminationStep& step : steps.subspan(first_step)) {
      if (step.pivot->whitened.empty()) {
        eliminate_step<false>(step, first_target + at, panel + at);
      } else {
        eliminate_step<true>(step, first_target + at, panel + at);
      }
    }
  }
}

}  // namespace chromatex::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace chromatex {

HWY_EXPORT(transpose_piece);
HWY_EXPORT(multiply_columns);
HWY_EXPORT(eliminate_panel);

void transpose(const float* piece, size_t height, size_t width, float* out, size_t stride) {
  HWY_DYNAMIC_DISPATCH(transpose_piece)(piece, height, width, out, stride);
}

void cross_products(std::span<const ScaledColumn> columns, size_t begin, size_t end,
                    std::span<const Probe> probes, size_t rows) {
  HWY_DYNAMIC_DISPATCH(multiply_columns)(columns, begin, end, probes, rows);
}

void eliminate(std::span<const EliminationStep> steps, size_t first_step, size_t first_target,
               double* panel) {
  HWY_DYNAMIC_DISPATCH(eliminate_panel)(steps, first_step, first_target, panel);
}

}  // namespace chromatex
#endif
