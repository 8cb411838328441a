// The inner loop of a matrix product, compiled once per instruction set.
#if defined(CHROMATEX_PANELS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef CHROMATEX_PANELS_INL
#undef CHROMATEX_PANELS_INL
#else
#define CHROMATEX_PANELS_INL
#endif

#include <hwy/highway.h>

#include <algorithm>

#include "core/aligned.hpp"
#include "linalg/product.hpp"

HWY_BEFORE_NAMESPACE();
namespace chromatex::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// A tile of sums that fills the registers: `height` rows of a against `width` rows of b.
template <class T>
struct Tile {
  using Tag = hn::ScalableTag<T>;
  static constexpr size_t lanes = hn::MaxLanes(Tag());
  static constexpr size_t height = 6;
  static constexpr size_t vectors = lanes * sizeof(T) >= 64 ? 4 : 2;
  static constexpr size_t width = vectors * lanes;

  hn::Vec<Tag> sums[height][vectors];

  /// `a(i, k)` is term k of row i; `b` is a panel from pack_panel().
  template <class Rows>
  HWY_INLINE Tile(const Rows& a, const T* HWY_RESTRICT b, size_t depth) {
    for_each([&](size_t i, size_t j) HWY_ATTR { sums[i][j] = hn::Zero(Tag()); });
    for (size_t k = 0; k < depth; ++k, b += width) {
      for_each([&](size_t i, size_t j) HWY_ATTR {
        sums[i][j] =
            hn::MulAdd(hn::Set(Tag(), a(i, k)), hn::Load(Tag(), b + j * lanes), sums[i][j]);
      });
    }
  }

  template <class Visit>
  static HWY_INLINE void for_each(const Visit& visit) {
#pragma GCC unroll 6
    for (size_t i = 0; i < height; ++i) {
#pragma GCC unroll 4
      for (size_t j = 0; j < vectors; ++j) visit(i, j);
    }
  }

  HWY_INLINE void store(T* HWY_RESTRICT values) const {
    for_each([&](size_t i, size_t j)
                 HWY_ATTR { hn::Store(sums[i][j], Tag(), values + i * width + j * lanes); });
  }
};

template <size_t size, class Source, class T>
void pack_rows(const Operand& rows, T* HWY_RESTRICT panel) {
  const auto* source = reinterpret_cast<const Source*>(rows.data);
  if (rows.rows < size) std::fill_n(panel, size * rows.columns, T{0});
  if (rows.rows == size && rows.row_step == 1) {
    for (size_t k = 0; k < rows.columns; ++k) {
      for (size_t i = 0; i < size; ++i) panel[k * size + i] = source[k * rows.column_step + i];
    }
    return;
  }
  constexpr size_t run = 32;  // keeps the scattered writes in cache
  for (size_t first = 0; first < rows.columns; first += run) {
    for (size_t i = 0; i < rows.rows; ++i) {
      for (size_t k = first; k < std::min(first + run, rows.columns); ++k) {
        panel[k * size + i] = source[i * rows.row_step + k * rows.column_step];
      }
    }
  }
}

/// Interleaves rows first .. first + size - 1, with zeros past the last, in the order that Tile
/// reads them.
template <size_t size, class T>
void pack_panel(const Operand& matrix, size_t first, T* panel) {
  const Operand rows = matrix.part(first, 0, std::min(size, matrix.rows - first), matrix.columns);
  if (matrix.width == sizeof(float)) {
    pack_rows<size, float>(rows, panel);
  } else {
    pack_rows<size, double>(rows, panel);
  }
}

}  // namespace chromatex::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
