#pragma once

#include <cstddef>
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

/// Starts on a cache line, so that vector loads do not straddle two.
template <class T>
using AlignedVector = std::vector<T, CacheLineAllocator<T>>;

constexpr size_t round_up(size_t count, size_t step) { return (count + step - 1) / step * step; }

}  // namespace chromatex
