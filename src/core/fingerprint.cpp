#include "core/fingerprint.hpp"

#include <format>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace chromatex {

Fingerprint Fingerprint::of_bytes(const void* bytes, size_t size) {
  const XXH128_hash_t hash = XXH3_128bits(bytes, size);
  return {hash.high64, hash.low64};
}

std::string Fingerprint::hex() const { return std::format("{:016x}{:016x}", high, low); }

}  // namespace chromatex
