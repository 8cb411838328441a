#include "image/class_map.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <format>
#include <opencv2/imgproc.hpp>

#include "core/error.hpp"
#include "image/resize.hpp"

namespace chromatex {
namespace {

constexpr int shortest_map_side = 600;
constexpr size_t most_legend_lines = 30;
constexpr int legend_line = 26;
constexpr int legend_ramp = 60;
constexpr int map_font = cv::FONT_HERSHEY_SIMPLEX;
constexpr double map_font_scale = 0.5;

// Okabe and Ito's colours, then three of Tol's.
constexpr std::array<Colour, 10> map_palette = {{{0, 114, 178},
                                                 {230, 159, 0},
                                                 {0, 158, 115},
                                                 {204, 121, 167},
                                                 {240, 228, 66},
                                                 {86, 180, 233},
                                                 {213, 94, 0},
                                                 {51, 34, 136},
                                                 {136, 34, 85},
                                                 {153, 153, 51}}};

struct MappedClass {
  int label = 0;
  size_t tiles = 0;
};

/// The commonest comes first.
std::vector<MappedClass> classes_present(const ClassMap& map, size_t classes) {
  std::vector<size_t> tiles(classes);
  for (const MapCell& cell : map.cells) {
    if (cell.label >= 0) ++tiles.at(cell.label);
  }
  std::vector<MappedClass> present;
  for (size_t label = 0; label < classes; ++label) {
    if (tiles[label] > 0) present.push_back({int(label), tiles[label]});
  }
  std::ranges::stable_sort(present, std::greater(), &MappedClass::tiles);
  return present;
}

cv::Size size_of_text(const std::string& text) {
  return cv::getTextSize(text, map_font, map_font_scale, 1, nullptr);
}

void write_text(cv::Mat& canvas, const std::string& text, cv::Point start, int grey) {
  cv::putText(canvas, text, start, map_font, map_font_scale, cv::Scalar::all(grey), 1, cv::LINE_AA);
}

// The font has only ASCII, and draws a question mark for any other first byte of a character.
std::string legend_text(const MappedClass& entry, std::string name) {
  std::erase_if(name, [](char byte) { return (byte & 0xC0) == 0x80; });
  if (name.size() > 40) name = name.substr(0, 19) + "..." + name.substr(name.size() - 18);
  return std::format("{} ({} tile{})", name, entry.tiles, entry.tiles == 1 ? "" : "s");
}

// Only the pixel's brightness stays, so that its own hue cannot pass for a class.
cv::Vec3b tinted(cv::Vec3b pixel, const Colour& colour, float probability) {
  const int grey = (pixel[0] + 2 * pixel[1] + pixel[2]) / 4;
  const int strength = 10 + int(70 * probability * probability);
  for (int c = 0; c < 3; ++c) pixel[c] = (grey * (100 - strength) + colour[c] * strength) / 100;
  return pixel;
}

/// For each of `pixels` along one side of the picture, the cell at its centre, or -1.
std::vector<int> cells_along(int pixels, int whole, double start, int step, int count) {
  std::vector<int> cells(pixels);
  for (int at = 0; at < pixels; ++at) {
    const double cell = std::floor(((at + 0.5) * whole / pixels - start) / step);
    cells[at] = cell >= 0 && cell < count ? int(cell) : -1;
  }
  return cells;
}

/// Frames a cell and writes its class's number in it, for readers who cannot tell the colours
/// apart.
void number_cell(cv::Mat cell, int label) {
  cv::rectangle(cell, {0, 0, cell.cols + 1, cell.rows + 1}, cv::Scalar::all(32));
  const std::string number = std::to_string(label + 1);
  const cv::Size size = size_of_text(number);
  if (size.width + 6 > cell.cols) return;
  cv::rectangle(cell, {0, 0, size.width + 5, size.height + 6}, cv::Scalar::all(32), cv::FILLED);
  write_text(cell, number, {2, size.height + 2}, 255);
}

void tint_cells(const cv::Mat& picture, const Rectangle& whole, const ClassMap& map,
                std::span<const Colour> colours, bool numbered) {
  const TileGrid& grid = map.grid;
  const std::vector<int> columns = cells_along(
      picture.cols, whole.width, grid.first.x + map.margin(), map.stride(), grid.across);
  const std::vector<int> rows =
      cells_along(picture.rows, whole.height, grid.first.y + map.margin(), map.stride(), grid.down);
  for (int top = 0, bottom = 0; top < picture.rows; top = bottom) {
    while (bottom < picture.rows && rows[bottom] == rows[top]) ++bottom;
    for (int left = 0, right = 0; left < picture.cols; left = right) {
      while (right < picture.cols && columns[right] == columns[left]) ++right;
      if (rows[top] < 0 || columns[left] < 0) continue;
      const auto [label, probability] = map.cells[size_t(rows[top]) * grid.across + columns[left]];
      if (label < 0) continue;
      cv::Mat_<cv::Vec3b> cell = picture({left, top, right - left, bottom - top});
      for (cv::Vec3b& pixel : cell) pixel = tinted(pixel, colours[label], probability);
      if (numbered) number_cell(cell, label);
    }
  }
}

/// Shows a class's tint at every probability from 0 to 1.
void draw_ramp(cv::Mat& canvas, cv::Point corner, const Colour& colour) {
  for (int x = 0; x < legend_ramp; ++x) {
    canvas(cv::Rect(corner + cv::Point(x, 0), cv::Size(1, 18))) =
        cv::Scalar(tinted({170, 170, 170}, colour, float(x) / (legend_ramp - 1)));
  }
}

}  // namespace

std::vector<Colour> class_colours(const ClassMap& map, size_t classes) {
  std::vector<Colour> colours(classes);
  for (size_t label = 0; label < classes; ++label)
    colours[label] = map_palette[label % map_palette.size()];
  if (classes <= map_palette.size()) return colours;
  for (size_t rank = 0; const MappedClass& entry : classes_present(map, classes))
    colours[entry.label] = map_palette[rank++ % map_palette.size()];
  return colours;
}

Image draw_class_map(const ImageView& thumbnail, const Rectangle& whole, const ClassMap& map,
                     std::span<const std::string> classes) {
  if (map.cells.size() != map.grid.count())
    fail("{} labels for {} tiles", map.cells.size(), map.grid.count());
  const int longer = std::max({thumbnail.width, thumbnail.height, longest_map_side});
  const auto shrunk = [&](int64_t side) {
    return std::max(int(side * longest_map_side / longer), 1);
  };
  Image small = resize(thumbnail, shrunk(thumbnail.width), shrunk(thumbnail.height));
  const int zoom = (shortest_map_side - 1) / std::max(small.width, small.height) + 1;
  const cv::Size size(small.width * zoom, small.height * zoom);

  const std::vector<MappedClass> present = classes_present(map, classes.size());
  const size_t named = std::min(present.size(), most_legend_lines);
  std::vector<std::string> lines{"probability"};
  const bool numbered = int64_t{map.stride()} * size.width >= int64_t{40} * whole.width;
  for (const MappedClass& entry : std::span(present).first(named)) {
    const std::string number = numbered ? std::format("{}: ", entry.label + 1) : "";
    lines.push_back(number + legend_text(entry, classes[entry.label]));
  }
  if (named < present.size()) lines.push_back(std::format("and {} more", present.size() - named));
  int text_width = 0;
  for (const std::string& line : lines) text_width = std::max(text_width, size_of_text(line).width);

  Image drawn(size.width + legend_ramp + text_width + 32,
              std::max(size.height, int(lines.size()) * legend_line + 12));
  cv::Mat canvas(drawn.height, drawn.width, CV_8UC3, drawn.rgb.data());
  canvas = cv::Scalar::all(255);
  cv::Mat picture = canvas({{0, 0}, size});
  cv::resize(cv::Mat(small.height, small.width, CV_8UC3, small.rgb.data()), picture, size, 0, 0,
             cv::INTER_NEAREST_EXACT);
  const std::vector<Colour> colours = class_colours(map, classes.size());
  tint_cells(picture, whole, map, colours, numbered);
  for (size_t line = 0; line < lines.size(); ++line) {
    const cv::Point corner(size.width + 12, 10 + int(line) * legend_line);
    if (line > 0 && line <= named) draw_ramp(canvas, corner, colours[present[line - 1].label]);
    write_text(canvas, lines[line], corner + cv::Point(legend_ramp + 8, 14), 32);
  }
  write_text(canvas, "0", {size.width + 12, 24}, 32);
  write_text(canvas, "1", {size.width + 2 + legend_ramp, 24}, 32);
  return drawn;
}

}  // namespace chromatex
