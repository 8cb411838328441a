#include "selection/criteria/scatter_kernels.hpp"

#include <hwy/cache_control.h>

#include <algorithm>
#include <array>
#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "selection/criteria/scatter_kernels.cpp"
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

// Each product has eight running sums on every target, so the vector width changes no bit.
void multiply_columns(std::span<const ScaledColumn> columns, const Probe& probe, size_t rows) {
  const Doubles d;
  const hn::Rebind<float, Doubles> narrow;
  for (size_t first = 0; first < columns.size(); first += 4) {
    const size_t count = std::min<size_t>(4, columns.size() - first);
    alignas(64) double parts[2][4][8];
    for (size_t lane = 0; lane < 8; lane += hn::Lanes(d)) {
      const float* values[4];
      DoubleVector mean[4], total[4], within[4];
      for (size_t c = 0; c < 4; ++c) {
        const ScaledColumn& column = columns[first + std::min(c, count - 1)];
        values[c] = column.values;
        mean[c] = hn::Set(d, column.mean);
        total[c] = within[c] = hn::Zero(d);
      }
      for (size_t row = lane; row < rows; row += 8) {
        const auto about_mean = hn::Load(d, probe.about_mean + row);
        const auto about_class = hn::Load(d, probe.about_class + row);
        for (size_t c = 0; c < 4; ++c) {
          const auto centred = hn::PromoteTo(d, hn::Load(narrow, values[c] + row)) - mean[c];
          total[c] = hn::MulAdd(centred, about_mean, total[c]);
          within[c] = hn::MulAdd(centred, about_class, within[c]);
        }
      }
      for (size_t c = 0; c < 4; ++c) {
        hn::Store(total[c], d, parts[0][c] + lane);
        hn::Store(within[c], d, parts[1][c] + lane);
      }
    }
    for (size_t c = 0; c < count; ++c) {
      const double scale = columns[first + c].scale;
      probe.total[first + c] = std::accumulate(parts[0][c], parts[0][c] + 8, 0.0) * scale;
      probe.within[first + c] = std::accumulate(parts[1][c], parts[1][c] + 8, 0.0) * scale;
    }
  }
}

void sum_deviations(std::span<const float* const> rows, const double* HWY_RESTRICT origins,
                    Range run, double* HWY_RESTRICT sums, double* HWY_RESTRICT squares) {
  for (size_t row = 0; row < rows.size(); ++row) {
    const float* values = rows[row];
    const float* later = rows[std::min(row + 2, rows.size() - 1)];
    for (size_t c = run.begin; c < run.end; c += 16) hwy::Prefetch(later + c);
    for (size_t c = run.begin; c < run.end; ++c) {
      const double deviation = values[c] - origins[c];
      sums[c] += deviation;
      squares[c] += deviation * deviation;
    }
  }
}

/// A tile of sums stays in registers while this many rows are added to it.
constexpr size_t tile_rows = 16;
constexpr size_t tile_weights = 6;

HWY_INLINE DoubleVector load_doubles(const double* values) { return hn::LoadU(Doubles(), values); }
HWY_INLINE DoubleVector load_doubles(const float* values) {
  return hn::PromoteTo(Doubles(), hn::LoadU(hn::Rebind<float, Doubles>(), values));
}

/// Adds `count` rows of one panel to the sums of `height` rows of weights.
template <class T, size_t height>
void add_tile(const double* weights, size_t weight_stride, const T* const* rows, size_t count,
              size_t column, const double* means, double* sums, size_t sum_stride) {
  const Doubles d;
  constexpr size_t lanes = hn::MaxLanes(d);
  constexpr size_t vectors = lanes == 8 || height < 3 ? 4 : 2;
  for (size_t left = 0; left < panel_width; left += vectors * lanes) {
    DoubleVector tile[height * vectors];
    const auto place = [&](size_t n) {
      return sums + n / vectors * sum_stride + left + n % vectors * lanes;
    };
#pragma GCC unroll 24
    for (size_t n = 0; n < height * vectors; ++n) tile[n] = hn::LoadU(d, place(n));
    for (size_t row = 0; row < count; ++row) {
      DoubleVector centred[vectors];
#pragma GCC unroll 4
      for (size_t v = 0; v < vectors; ++v) {
        const size_t at = left + v * lanes;
        centred[v] = load_doubles(rows[row] + column + at) - hn::LoadU(d, means + at);
      }
#pragma GCC unroll 24
      for (size_t n = 0; n < height * vectors; ++n) {
        const auto weight = hn::Set(d, weights[n / vectors * weight_stride + row]);
        tile[n] = hn::MulAdd(weight, centred[n % vectors], tile[n]);
      }
    }
#pragma GCC unroll 24
    for (size_t n = 0; n < height * vectors; ++n) hn::StoreU(tile[n], d, place(n));
  }
}

template <class T>
void sum_weighted(const Matrix<double>& weights, std::span<const T* const> rows,
                  const double* means, Range run, Matrix<double>& sums) {
  static constexpr std::array kernels{&add_tile<T, 1>, &add_tile<T, 2>, &add_tile<T, 3>,
                                      &add_tile<T, 4>, &add_tile<T, 5>, &add_tile<T, tile_weights>};
  // The last panel is copied here, so that no load passes the end of a row.
  T last_panel[tile_rows][panel_width] = {};
  const T* last_rows[tile_rows];
  for (size_t top = 0; top < rows.size(); top += tile_rows) {
    const size_t count = std::min(tile_rows, rows.size() - top);
    const auto next = rows.subspan(top + count, std::min(tile_rows, rows.size() - top - count));
    for (size_t column = run.begin; column < run.end; column += panel_width) {
      const bool partial = column + panel_width > run.end;
      for (size_t row = 0; partial && row < count; ++row) {
        std::copy(rows[top + row] + column, rows[top + row] + run.end, last_panel[row]);
        last_rows[row] = last_panel[row];
      }
      for (const T* row : next) {
        hwy::Prefetch(row + column);
        hwy::Prefetch(row + std::min(column + panel_width / 2, run.end));
      }
      for (size_t k = 0; k < weights.rows(); k += tile_weights) {
        kernels[std::min(tile_weights, weights.rows() - k) - 1](
            &weights(k, top), weights.columns(), partial ? last_rows : &rows[top], count,
            partial ? 0 : column, means + column, &sums(k, column), sums.columns());
      }
    }
  }
}

constexpr auto& sum_floats = sum_weighted<float>;
constexpr auto& sum_doubles = sum_weighted<double>;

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
HWY_EXPORT(sum_deviations);
HWY_EXPORT(sum_floats);
HWY_EXPORT(sum_doubles);
HWY_EXPORT(eliminate_panel);

void transpose(const float* piece, size_t height, size_t width, float* out, size_t stride) {
  HWY_DYNAMIC_DISPATCH(transpose_piece)(piece, height, width, out, stride);
}

void cross_products(std::span<const ScaledColumn> columns, const Probe& probe, size_t rows) {
  HWY_DYNAMIC_DISPATCH(multiply_columns)(columns, probe, rows);
}

void add_deviations(std::span<const float* const> rows, const double* origins, Range run,
                    double* sums, double* squares) {
  HWY_DYNAMIC_DISPATCH(sum_deviations)(rows, origins, run, sums, squares);
}

void add_weighted_rows(const Matrix<double>& weights, std::span<const float* const> rows,
                       const double* means, Range run, Matrix<double>& sums) {
  HWY_DYNAMIC_DISPATCH(sum_floats)(weights, rows, means, run, sums);
}

void add_weighted_rows(const Matrix<double>& weights, std::span<const double* const> rows,
                       const double* means, Range run, Matrix<double>& sums) {
  HWY_DYNAMIC_DISPATCH(sum_doubles)(weights, rows, means, run, sums);
}

void eliminate(std::span<const EliminationStep> steps, size_t first_step, size_t first_target,
               double* panel) {
  HWY_DYNAMIC_DISPATCH(eliminate_panel)(steps, first_step, first_target, panel);
}

}  // namespace chromatex
#endif
