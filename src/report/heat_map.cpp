#include "report/heat_map.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <format>
#include <map>

namespace chromatex {
namespace {

constexpr double heat_label_ems = 13;
constexpr double key_step_width = 44;
constexpr double key_width = key_step_width * (ramp_steps + 1);
constexpr size_t most_annotated_cells = 2500;

const char* colour_of(Shade shade) {
  constexpr std::array<std::array<const char*, ramp_steps>, 2> ramps = {{
      {"#deebf7", "#c6dbef", "#9ecae1", "#6baed6", "#2171b5", "#08458c"},
      {"#fdd0a2", "#fdae6b", "#fd8d3c", "#f16913", "#b84102", "#7f2704"},
  }};
  return ramps[size_t(shade.ramp)][shade.step];
}

// The labels along one side.
struct HeatLabels {
  HeatLabels(const std::vector<std::string>& names, double pitch)
      : every(size_t(std::ceil(10 / pitch))), size(std::min(12.0, pitch * every - 1)) {
    for (size_t i = 0; i < names.size(); i += every) {
      texts.push_back(shortened(names[i], heat_label_ems));
      length = std::max(length, size * width_in_ems(texts.back()));
    }
  }
  size_t every;
  double size;
  double length = 0;
  std::vector<std::string> texts;
};

// A path for each shade, in units of cells, takes a fraction of the bytes of a box for each cell.
Markup draw_shades(const HeatMap& map) {
  std::map<Shade, std::string> paths;
  for (const HeatCell& cell : map.cells) {
    paths[cell.shade] += std::format("M{} {}h1v1h-1z", cell.column, cell.row);
  }
  Markup svg;
  for (const auto& [shade, path] : paths) {
    svg += markup("<path transform=\"scale({} {})\" fill=\"{}\" d=\"{}\"/>\n", map.cell_width,
                  map.cell_height, colour_of(shade), path);
  }
  return svg;
}

// The cell's text, its frame, and a tip for the pointer.
Markup annotate(const HeatMap& map, const HeatCell& cell) {
  const double x = cell.column * map.cell_width, y = cell.row * map.cell_height;
  const double size =
      std::min({13.0, map.cell_height - 2, (map.cell_width - 1) / width_in_ems(cell.text)});
  Markup svg;
  if (size >= 7) {
    svg += svg_text(x + map.cell_width / 2, y + map.cell_height / 2, cell.text,
                    {Anchor::middle, size, false, cell.shade.step >= 4 ? "#fff" : "#111"});
  }
  return svg +=
         markup(R"(<rect x="{}" y="{}" width="{}" height="{}" fill-opacity="0"{}>)"
                "<title>{}, {}: {}</title></rect>\n",
                x, y, map.cell_width, map.cell_height,
                cell.framed ? markup(R"( stroke="#e69f00" stroke-width="3")") : Markup(),
                shortened(map.rows[cell.row]), shortened(map.columns[cell.column]), cell.text);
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
  return int(std::upper_bound(inner.begin(), inner.end(), value + 1e-9) - inner.begin());
}

Markup draw_heat_map(const HeatMap& map) {
  const HeatLabels rows(map.rows, map.cell_height), columns(map.columns, map.cell_width);
  const bool upright = columns.length > map.cell_width - 2;
  const double left = 32 + rows.length, top = 32 + (upright ? columns.length : 12);
  const double width = map.cell_width * map.columns.size();
  const double height = map.cell_height * map.rows.size();

  Markup svg = draw_shades(map);
  for (size_t i = 0; i < rows.texts.size(); ++i) {
    const double y = i * rows.every * map.cell_height;
    svg += svg_line(0, y, width, y, "#e4e4e4");
    svg += svg_text(-5, y + map.cell_height / 2, rows.texts[i], {Anchor::end, rows.size});
  }
  for (size_t i = 0; i < columns.texts.size(); ++i) {
    const double x = i * columns.every * map.cell_width;
    svg += svg_line(x, 0, x, height, "#e4e4e4");
    svg += svg_text(x + map.cell_width / 2, upright ? -5 : -11, columns.texts[i],
                    {upright ? Anchor::start : Anchor::middle, columns.size, upright});
  }
  svg += markup(R"(<rect width="{}" height="{}" fill="none" stroke="#888"/>)", width, height);
  if (map.cells.size() <= most_annotated_cells) {
    for (const HeatCell& cell : map.cells) svg += annotate(map, cell);
  }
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
