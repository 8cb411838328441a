#pragma once

#include <cstddef>
#include <memory>
#include <new>
#include <vector>

namespace chromatex {

template <class T>
struct CacheLineAllocator {
  using value_type = T;
  static constexpr std::align_val_t line{64};

  CacheLineAllocator() = default;
  template <class Other>
  CacheLineAllocator(const CacheLineAllocator<Other>& /*other*/) {}

  T* allocate(size_t count) { return static_cast<T*>(::operator new(count * sizeof(T), line)); }
  void deallocate(T* values, size_t /*count*/) { ::operator delete(values, line); }
  bool operator==(const CacheLineAllocator&) const = default;
};

/// A vector that starts on a cache line, so that SIMD loads do not straddle two.
template <class T>
using AlignedVector = std::vector<T, CacheLineAllocator<T>>;

/// Asks for huge pages, which make the first use of a large array much faster.
void prefer_huge_pages(void* first, size_t bytes);

/// resize() for a vector or string that may be large.
template <class Values>
void resize_large(Values& values, size_t count) {
  values.reserve(count);
  prefer_huge_pages(values.data(), count * sizeof *values.data());
  values.resize(count);
}

struct FreeAligned {
  void operator()(void* values) const { ::operator delete(values, CacheLineAllocator<char>::line); }
};
template <class T>
using Aligned = std::unique_ptr<T[], FreeAligned>;

/// An array of numbers for vector loads. It is not cleared, so untouched pages cost nothing.
template <class T>
Aligned<T> aligned_array(size_t count) {
  Aligned<T> values(CacheLineAllocator<T>().allocate(count));
  prefer_huge_pages(values.get(), count * sizeof(T));
  return values;
}

constexpr size_t round_up(size_t count, size_t step) { return (count + step - 1) / step * step; }

}  // namespace chromatex
