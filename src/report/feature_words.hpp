#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace chromatex {

struct FeatureWords {
  std::string meaning;  // "Contrast of L* against a* in lab, 1 pixel apart, at 16 levels"
  std::string source;   // its colour space, or else its kind: "lab", "wavelets"
};

/// Nothing for a name that no extractor gives, as a table's column may have.
std::optional<FeatureWords> feature_in_words(std::string_view name);

}  // namespace chromatex
