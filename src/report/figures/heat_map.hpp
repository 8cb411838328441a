#pragma once

#include <span>
#include <vector>

#include "report/figures/svg.hpp"

namespace chromatex {

/// One of ColorBrewer's single-hue ramps, which darken steadily under any colour blindness.
enum class Ramp { blues, oranges };
constexpr int ramp_steps = 6;

struct Shade {
  Ramp ramp = Ramp::blues;
  int step = 0;  // 0, the palest, to ramp_steps - 1
};

/// The step of a ramp that holds `value`, given the ramp_steps + 1 rising bounds of the steps.
int step_within(std::span<const double> bounds, double value);

struct HeatCell {
  size_t row = 0;
  size_t column = 0;
  Shade shade;
  std::string text;  // shown where it fits
  bool framed = false;
};

/// Explains a ramp by the ramp_steps + 1 values that bound its steps.
struct HeatKey {
  std::string title;
  Ramp ramp = Ramp::blues;
  std::vector<std::string> bounds;
};

struct HeatMap {
  std::string title;
  std::string row_title;
  std::string column_title;
  std::vector<std::string> rows;
  std::vector<std::string> columns;
  double cell_width = 0;
  double cell_height = 0;
  std::vector<HeatCell> cells = {};  // the others stay white
  std::vector<HeatKey> keys = {};
};

Markup draw_heat_map(const HeatMap& map);

}  // namespace chromatex
