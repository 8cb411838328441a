#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <ranges>
#include <string>
#include <string_view>
#include <type_traits>

namespace chromatex {

/// A 128-bit XXH3 hash of content. Equal fingerprints mean that work can be reused.
struct Fingerprint {
  uint64_t high = 0;
  uint64_t low = 0;

  static Fingerprint of_bytes(const void* bytes, size_t size);

  /// The fingerprint of numbers, texts, fingerprints and ranges of those, in order.
  template <class... Parts>
  static Fingerprint of(const Parts&... parts) {
    Fingerprint whole;
    (whole.append(parts), ...);
    return whole;
  }

  template <class Part>
  void append(const Part& part) {
    if constexpr (std::is_same_v<Part, Fingerprint>) {
      const Fingerprint pair[] = {*this, part};
      *this = of_bytes(pair, sizeof pair);
    } else if constexpr (std::is_arithmetic_v<Part> || std::is_enum_v<Part>) {
      append(of_bytes(&part, sizeof part));
    } else if constexpr (std::is_convertible_v<Part, std::string_view>) {
      const std::string_view text = part;
      append(of_bytes(text.data(), text.size()));
    } else if constexpr (std::is_arithmetic_v<std::ranges::range_value_t<Part>>) {
      append(of_bytes(part.data(), part.size() * sizeof *part.data()));
    } else {
      append(part.size());
      for (const auto& element : part) append(element);
    }
  }

  std::string hex() const;
  bool operator==(const Fingerprint&) const = default;
  std::strong_ordering operator<=>(const Fingerprint&) const = default;
};

}  // namespace chromatex

template <>
struct std::hash<chromatex::Fingerprint> {
  size_t operator()(const chromatex::Fingerprint& fingerprint) const { return fingerprint.low; }
};
