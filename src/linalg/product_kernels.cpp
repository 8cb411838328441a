#include <hwy/cache_control.h>

#include "linalg/product.hpp"
#include "parallel/threads.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "linalg/product_kernels.cpp"
#include <hwy/foreach_target.h>

#include "linalg/panels-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace chromatex::HWY_NAMESPACE {
namespace {

// A panel of a stays in the first-level cache while a block of b streams from the second.
constexpr size_t block_rows = 384;
constexpr size_t block_columns = 192;

template <class T>
HWY_NOINLINE void add_tile(const T* a, const T* b, size_t depth, const ProductOptions& options,
                           double* HWY_RESTRICT target, size_t stride, size_t rows,
                           size_t columns) {
  for (size_t i = 0; i < rows; ++i) {
    for (size_t j = 0; j < columns; j += 8) hwy::Prefetch(target + i * stride + j);
  }
  HWY_ALIGN T sums[Tile<T>::height * Tile<T>::width];
  Tile<T>([a](size_t i, size_t k) { return a[k * Tile<T>::height + i]; }, b, depth).store(sums);
  const double factor = options.factor;
  const bool whole = options.whole;
  for (size_t i = 0; i < rows; ++i) {
    for (size_t j = 0; j < columns; ++j) {
      const double term = factor * sums[i * Tile<T>::width + j];
      target[i * stride + j] += whole ? nearest_whole(term) : term;
    }
  }
}

template <size_t size, class T>
void pack_panels(const Operand& matrix, T* panels) {
  parallel_runs(matrix.rows, block_rows, [&](size_t begin, size_t end) HWY_ATTR {
    for (size_t row = begin; row < end; row += size) {
      pack_panel<size>(matrix, row, panels + row * matrix.columns);
    }
  });
}

template <class T>
void add_product_as(const Operand& a, const Operand& b, double* target, size_t stride,
                    const ProductOptions& options) {
  constexpr size_t height = Tile<T>::height;
  constexpr size_t width = Tile<T>::width;
  const size_t run = std::min(product_run * sizeof(float) / sizeof(T), a.columns);
  const auto a_panels = aligned_array<T>(round_up(a.rows, height) * run);
  const auto b_panels = aligned_array<T>(round_up(b.rows, width) * run);
  const size_t across = round_up(b.rows, block_columns) / block_columns;
  const size_t down = round_up(a.rows, block_rows) / block_rows;
  for (size_t k = 0; k < a.columns; k += run) {
    const size_t depth = std::min(run, a.columns - k);
    pack_panels<height>(a.part(0, k, a.rows, depth), a_panels.get());
    pack_panels<width>(b.part(0, k, b.rows, depth), b_panels.get());
    parallel_for(across * down, [&](size_t block) HWY_ATTR {
      const size_t top = block % down * block_rows;
      const size_t left = block / down * block_columns;
      for (size_t i = top; i < std::min(top + block_rows, a.rows); i += height) {
        const size_t right = std::min(left + block_columns, options.lower ? i + height : b.rows);
        for (size_t j = left; j < std::min(right, b.rows); j += width) {
          add_tile(&a_panels[i * depth], &b_panels[j * depth], depth, options,
                   target + i * stride + j, stride, std::min(height, a.rows - i),
                   std::min(width, b.rows - j));
        }
      }
    });
  }
}

}  // namespace

void add_product(const Operand& a, const Operand& b, double* target, size_t stride,
                 const ProductOptions& options) {
  (options.single ? add_product_as<float> : add_product_as<double>)(a, b, target, stride, options);
}

}  // namespace chromatex::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace chromatex {

HWY_EXPORT(add_product);

void add_product(const Operand& a, const Operand& b, double* target, size_t stride,
                 const ProductOptions& options) {
  if (a.rows == 0 || b.rows == 0 || a.columns == 0) return;
  HWY_DYNAMIC_DISPATCH(add_product)(a, b, target, stride, options);
}

}  // namespace chromatex
#endif
