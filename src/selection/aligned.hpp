#pragma once

#include <hwy/aligned_allocator.h>
#include <sys/mman.h>

#include <algorithm>
#include <memory>
#include <new>

namespace chromatex {

template <class T>
using Aligned = hwy::AlignedFreeUniquePtr<T[]>;

/// An array for vector loads. It is not cleared, so untouched pages cost nothing.
template <class T>
Aligned<T> aligned_array(size_t count) {
  Aligned<T> values = hwy::AllocateAligned<T>(std::max<size_t>(count, 1));
  if (!values) throw std::bad_alloc();
  // Huge pages save most of the time that a large array's first use takes.
  constexpr size_t huge_page = size_t{2} << 20;
  void* first = values.get();
  size_t bytes = count * sizeof(T);
  if (std::align(huge_page, huge_page, first, bytes) != nullptr)
    madvise(first, bytes, MADV_HUGEPAGE);
  return values;
}

constexpr size_t rounded_up(size_t count, size_t step) { return (count + step - 1) / step * step; }

}  // namespace chromatex
