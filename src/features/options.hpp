#pragma once

#include <string>
#include <vector>

#include "features/neutrosophic/options.hpp"
#include "image/colour/colour_spaces.hpp"

namespace chromatex {

struct FeatureOptions {
  /// Names from family_names().
  std::vector<std::string> families = {"haralick", "gradients"};

  // These four are for Haralick features.
  std::vector<std::string> spaces = colour_space_names();
  std::vector<int> levels = {16};
  std::vector<int> distances = {1, 3};
  Illuminant illuminant = Illuminant::d65;

  NeutrosophicOptions neutrosophic;

  auto operator<=>(const FeatureOptions&) const = default;
};

}  // namespace chromatex
