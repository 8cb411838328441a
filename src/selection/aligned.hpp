#pragma once

#include <hwy/aligned_allocator.h>

#include <algorithm>
#include <new>

namespace chromatex {

template <class T>
using Aligned = hwy::AlignedFreeUniquePtr<T[]>;

/// An array for vector loads. It is not cleared, so untouched pages cost nothing.
template <class T>
Aligned<T> aligned_array(size_t count) {
  Aligned<T> values = hwy::AllocateAligned<T>(std::max<size_t>(count, 1));
  if (!values) throw std::bad_alloc();
  return values;
}

constexpr size_t rounded_up(size_t count, size_t step) { return (count + step - 1) / step * step; }

}  // namespace chromatex
