#pragma once

#include <optional>
#include <string>

#include "image/image.hpp"

namespace chromatex {

/// One row of the feature table.
struct RowName {
  std::string path;
  std::string label;
  std::optional<Rectangle> tile;
};

struct BadImage {
  std::string path;
  std::string cause;
};

constexpr const char* bad_image_advice =
    "Repair or remove them, or add --skip-bad to go on without them";

}  // namespace chromatex
