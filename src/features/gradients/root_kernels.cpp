// If M = R^T R (Cholesky) and R = U H (polar decomposition), then H = U^T R is the root of M.
// Newton-Schulz iterations find U by products alone. They work on R, whose condition number is the
// square root of M's, so floats are enough. No multiply-add is fused, since some CPUs cannot.
#include "features/gradients/root_kernels.hpp"

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "features/gradients/root_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace chromatex::gradients::HWY_NAMESPACE {
namespace {
namespace hn = hwy::HWY_NAMESPACE;

/// Is zero outside the first `size` rows and columns.
template <size_t side>
struct alignas(64) Square {
  float at[side][side] = {};
};

/// product = factor * a * b, or with the transpose of a.
template <bool transposed, size_t side>
HWY_NOINLINE void multiply(const Square<side>& a, const Square<side>& b, size_t size, float factor,
                           Square<side>& product) {
  constexpr hn::CappedTag<float, 16> d;
  constexpr size_t lanes = hn::MaxLanes(d);
  constexpr size_t height = 4;
  constexpr size_t vectors = lanes == 16 ? side / lanes : 2;
  for (size_t top = 0; top < size; top += height) {
    for (size_t left = 0; left < size; left += vectors * lanes) {
      hn::Vec<decltype(d)> sums[height * vectors];
#pragma GCC unroll 16
      for (auto& sum : sums) sum = hn::Zero(d);
      for (size_t k = 0; k < size; ++k) {
#pragma GCC unroll 16
        for (size_t n = 0; n < height * vectors; ++n) {
          const size_t i = top + n / vectors;
          sums[n] = sums[n] + hn::Set(d, transposed ? a.at[k][i] : a.at[i][k]) *
                                  hn::Load(d, &b.at[k][left + n % vectors * lanes]);
        }
      }
#pragma GCC unroll 16
      for (size_t n = 0; n < height * vectors; ++n) {
        hn::Store(sums[n] * hn::Set(d, factor), d,
                  &product.at[top + n / vectors][left + n % vectors * lanes]);
      }
    }
  }
}

/// The upper triangular R with R^T R = moments + ridge * I.
template <size_t side>
Square<side> cholesky_factor(const Matrix<double>& moments) {
  const size_t size = moments.rows();
  alignas(64) double rows[side][side] = {};
  Square<side> factor;
  for (size_t i = 0; i < size; ++i) {
    for (size_t j = i; j < size; ++j) rows[i][j] = moments(j, i);
    rows[i][i] += ridge;
    // Eight columns at a time stay in registers. Those left of the diagonal are never read.
    for (size_t left = i / 8 * 8; left < size; left += 8) {
      constexpr hn::CappedTag<double, 8> d;
      for (size_t j = left; j < left + 8; j += hn::Lanes(d)) {
        auto rest = hn::Load(d, &rows[i][j]);
        for (size_t k = 0; k < i; ++k)
          rest = rest - hn::Set(d, rows[k][i]) * hn::Load(d, &rows[k][j]);
        hn::Store(rest, d, &rows[i][j]);
      }
    }
    const double scale = 1 / std::sqrt(rows[i][i]);
    for (size_t j = i; j < size; ++j) {
      rows[i][j] *= scale;
      factor.at[i][j] = static_cast<float>(rows[i][j]);
    }
  }
  return factor;
}

template <size_t side>
Matrix<float> root_within(const Matrix<double>& moments) {
  const size_t size = moments.rows();
  double trace = 0;
  for (size_t i = 0; i < size; ++i) trace += moments(i, i) + ridge;
  const Square<side> factor = cholesky_factor<side>(moments);
  Square<side> first = factor, second, step;
  Square<side>*x = &first, *next = &second;
  // The singular values of scale * x lie between `least` and 1. Each step maps s to
  // 1.5 a s - 0.5 (a s)^3, with the a that raises both ends most (Chen and Chow, 2014). The floor
  // of 0.1 keeps large values from being mapped so near 0 that rounding would spoil them.
  double scale = 1 / std::sqrt(trace);
  for (double least = std::sqrt(ridge / trace); least < 1 - 1e-5; scale = 1) {
    const double low = std::max(least, 0.1);
    const double a = std::sqrt(3 / (1 + low + low * low));
    multiply<true>(*x, *x, size, static_cast<float>(-0.5 * (a * scale) * (a * scale)), step);
    for (size_t i = 0; i < size; ++i) step.at[i][i] += 1.5F;
    multiply<false>(*x, step, size, static_cast<float>(a * scale), *next);
    std::swap(x, next);
    least = a * least * (1.5 - 0.5 * (a * least) * (a * least));
  }
  multiply<true>(*x, factor, size, 0.5F, step);
  Matrix<float> root(size, size);
  for (size_t i = 0; i < size; ++i) {
    for (size_t j = 0; j < size; ++j) root(i, j) = step.at[i][j] + step.at[j][i];
  }
  return root;
}

}  // namespace

Matrix<float> root_of(const Matrix<double>& moments) {
  return moments.rows() <= 48 ? root_within<48>(moments) : root_within<64>(moments);
}

}  // namespace chromatex::gradients::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace chromatex::gradients {

HWY_EXPORT(root_of);

Matrix<float> square_root(const Matrix<double>& moments) {
  return HWY_DYNAMIC_DISPATCH(root_of)(moments);
}

}  // namespace chromatex::gradients
#endif
