#include "core/random.hpp"

#include <Random123/philox.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/fingerprint.hpp"

namespace chromatex {

RandomStream::RandomStream(uint64_t seed, std::string_view purpose, uint64_t first, uint64_t second)
    : key_{seed, Fingerprint::of(purpose).low}, counter_{0, 0, first, second} {}

uint64_t RandomStream::bits() {
  if (left_ == 0) {
    const auto block = r123::Philox4x64()({{counter_[0], counter_[1], counter_[2], counter_[3]}},
                                          {{key_[0], key_[1]}});
    std::copy(block.begin(), block.end(), block_.begin());
    ++counter_[0];
    left_ = block_.size();
  }
  return block_[--left_];
}

double RandomStream::normal() {
  const double radius = std::sqrt(-2 * std::log(1 - uniform()));
  return radius * std::cos(2 * std::numbers::pi * uniform());
}

}  // namespace chromatex
