#include "core/random.hpp"

#include <cmath>
#include <numbers>

#include "core/fingerprint.hpp"

namespace chromatex {

RandomStream::RandomStream(uint64_t seed, std::string_view purpose, uint64_t first, uint64_t second)
    : counter_{seed, Fingerprint::of(purpose).low, first, second, 0} {}

uint64_t RandomStream::bits() {
  ++counter_.back();
  return Fingerprint::of_bytes(counter_.data(), sizeof counter_).high;
}

double RandomStream::normal() {
  const double radius = std::sqrt(-2 * std::log(1 - uniform()));
  return radius * std::cos(2 * std::numbers::pi * uniform());
}

}  // namespace chromatex
