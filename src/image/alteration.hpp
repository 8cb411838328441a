#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <utility>

#include "image/image.hpp"

namespace chromatex {

/// A change that an image might undergo on its way from another camera, scanner or program.
struct Alteration {
  /// `random` changes the scale, sharpness, light and compression, and `random_in_same_light` all
  /// but the light.
  enum class Kind { none, random, random_in_same_light, turned, jpeg, blurred, enlarged, brighter };

  Kind kind = Kind::none;
  /// Of the random kinds.
  uint64_t seed = 0;

  /// Raise this when an altered image changes, so that stored features are computed again.
  static constexpr int version = 1;

  auto operator<=>(const Alteration&) const = default;
};

/// An altered copy of a row of features.
struct AlteredRow {
  int origin = 0;
  Alteration alteration;

  auto operator<=>(const AlteredRow&) const = default;
};

/// The alterations of the robustness table, with their names in result.json.
constexpr std::array<std::pair<Alteration::Kind, const char*>, 5> robustness_checks = {{
    {Alteration::Kind::turned, "turned"},      // by 90 degrees
    {Alteration::Kind::jpeg, "jpeg"},          // at quality 75
    {Alteration::Kind::blurred, "blurred"},    // at sigma 1
    {Alteration::Kind::enlarged, "enlarged"},  // 1.25 times
    {Alteration::Kind::brighter, "brighter"},  // by 10%
}};

/// The altered image, with its mask moved along. The result is the same on every CPU.
Image alter(const ImageView& view, const Alteration& alteration);

}  // namespace chromatex
