#include "report/figures/heat_map.hpp"

#include <algorithm>
#include <array>
#include <ranges>

namespace chromatex {
namespace {

constexpr double heat_label_ems = 13;
constexpr double key_step_width = 44;
constexpr double key_width = key_step_width * (ramp_steps + 1);

const char* colour_of(Shade shade) {
  constexpr std::array<std::array<const char*, ramp_steps>, 2> ramps = {{
      {"#deebf7", "#c6dbef", "#9ecae1", "#6baed6", "#2171b5", "#08458c"},
      {"#fdd0a2", "#fdae6b", "#fd8d3c", "#f16913", "#b84102", "#7f2704"},
  }};
  return ramps[size_t(shade.ramp)][shade.step];
}

// The length of the longest label, in ems.
double longest(const std::vector<std::string>& labels) {
  return std::ranges::max(labels | std::views::transform([](const std::string& label) {
                            return width_in_ems(shortened(label, heat_label_ems));
                          }));
}

// The cell with its tooltip, and with its text where that is legible.
Markup draw_cell(const HeatMap& map, const HeatCell& cell) {
  const double x = cell.column * map.cell_width, y = cell.row * map.cell_height;
  Markup svg =
      markup(R"(<rect x="{}" y="{}" width="{}" height="{}" fill="{}"{}>)"
             "<title>{}, {}: {}</title></rect>\n",
             x, y, map.cell_width, map.cell_height, colour_of(cell.shade),
             cell.framed ? markup(R"( stroke="#e69f00" stroke-width="3")") : Markup(),
             shortened(map.rows[cell.row]), shortened(map.columns[cell.column]), cell.text);
  const double size =
      std::min({13.0, map.cell_height - 2, (map.cell_width - 1) / width_in_ems(cell.text)});
  if (size < 7) return svg;
  svg += svg_text(x + map.cell_width / 2, y + map.cell_height / 2, cell.text,
                  {Anchor::middle, size, false, cell.shade.step >= 4 ? "#fff" : "#111"});
  return svg;
}

Markup draw_key(const HeatKey& key, double x, double y) {
  Markup svg = svg_text(x, y, key.title);
  for (int step = 0; step <= ramp_steps; ++step) {
    const double edge = x + step * key_step_width;
    if (step < ramp_steps) {
      svg += svg_box(edge, y + 10, key_step_width, 11, colour_of({key.ramp, step}));
    }
    svg += svg_text(edge, y + 30, key.bounds[step], {Anchor::middle, 11});
  }
  return svg;
}

}  // namespace

int step_within(std::span<const double> bounds, double value) {
  const auto inner = bounds.subspan(1, ramp_steps - 1);
  return int(std::ranges::upper_bound(inner, value + 1e-9) - inner.begin());
}

Markup draw_heat_map(const HeatMap& map) {
  const double size = std::min(12.0, map.cell_height - 1);
  const bool upright = size * longest(map.columns) > map.cell_width - 2;
  const double left = 32 + size * longest(map.rows),
               top = 32 + (upright ? size * longest(map.columns) : 12);
  const double width = map.cell_width * map.columns.size();
  const double height = map.cell_height * map.rows.size();

  Markup svg;
  for (const auto [i, label] : std::views::enumerate(map.rows)) {
    const double y = i * map.cell_height;
    svg += svg_line(0, y, width, y, "#e4e4e4");
    svg += svg_text(-5, y + map.cell_height / 2, shortened(label, heat_label_ems),
                    {Anchor::end, size});
  }
  for (const auto [i, label] : std::views::enumerate(map.columns)) {
    const double x = i * map.cell_width;
    svg += svg_line(x, 0, x, height, "#e4e4e4");
    svg += svg_text(x + map.cell_width / 2, upright ? -5 : -11, shortened(label, heat_label_ems),
                    {upright ? Anchor::start : Anchor::middle, size, upright});
  }
  for (const HeatCell& cell : map.cells) svg += draw_cell(map, cell);
  svg += markup(R"(<rect width="{}" height="{}" fill="none" stroke="#888"/>)", width, height);
  svg += svg_text(width / 2, 11 - top, map.column_title, {Anchor::middle, 13});
  svg += svg_text(11 - left, height / 2, map.row_title, {Anchor::middle, 13, true});
  svg = markup("<g transform=\"translate({:.0f} {:.0f})\">\n{}</g>\n", left, top, svg);

  const double whole_width = std::max(left + width + 12, key_width + 8);
  const double keys_left = std::max(24.0, std::min(left, whole_width - key_width));
  double x = keys_left, y = top + height + 22;
  for (const HeatKey& key : map.keys) {
    if (x > keys_left && x + key_width > whole_width) {
      x = keys_left;
      y += 52;
    }
    svg += draw_key(key, x, y);
    x += key_width + 8;
  }
  return svg_drawing(whole_width, y + 42, map.title, svg);
}

}  // namespace chromatex
