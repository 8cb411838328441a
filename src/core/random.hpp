#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

namespace chromatex {

/// Counter-based random numbers: each is a hash. A stream depends only on its arguments, such as
/// (seed, "ant", round, ant), so any rank or thread can draw it.
class RandomStream {
 public:
  RandomStream(uint64_t seed, std::string_view purpose, uint64_t first = 0, uint64_t second = 0);

  uint64_t bits();
  /// In [0, 1).
  double uniform() { return static_cast<double>(bits() >> 11) * 0x1p-53; }
  double uniform(double low, double high) { return low + (high - low) * uniform(); }
  /// In 0 .. bound - 1.
  size_t below(size_t bound) { return bits() % bound; }
  double normal();

  /// Unlike std::shuffle, gives the same order under every standard library.
  template <class Values>
  void shuffle(Values& values) {
    for (size_t left = values.size(); left > 1; --left) {
      std::swap(values[left - 1], values[below(left)]);
    }
  }

 private:
  std::array<uint64_t, 5> counter_;  // the arguments, and the number of draws
};

}  // namespace chromatex
