#include "image/class_map.hpp"

#include <algorithm>
#include <array>
#include <format>
#include <map>
#include <opencv2/imgproc.hpp>

#include "core/error.hpp"
#include "image/resize.hpp"

namespace chromatex {
namespace {

constexpr int longest_map_side = 1600;
constexpr size_t most_legend_lines = 30;
constexpr int legend_line = 26;
constexpr int map_font = cv::FONT_HERSHEY_SIMPLEX;
constexpr double map_font_scale = 0.5;

// Okabe and Ito's colours, then three of Tol's.
constexpr std::array<std::array<uint8_t, 3>, 10> class_colours = {{{0, 114, 178},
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
  cv::Vec3b colour;
};

// Commonest first. Where the colours suffice for all classes, a class keeps its own in every image.
std::vector<MappedClass> classes_present(std::span<const int> labels, size_t classes) {
  std::vector<size_t> tiles(classes);
  for (int label : labels) {
    if (label >= 0) ++tiles.at(label);
  }
  std::vector<MappedClass> present;
  for (size_t label = 0; label < classes; ++label) {
    if (tiles[label] > 0) present.push_back({int(label), tiles[label], {}});
  }
  std::stable_sort(present.begin(), present.end(),
                   [](const auto& a, const auto& b) { return a.tiles > b.tiles; });
  for (size_t rank = 0; rank < present.size(); ++rank) {
    const size_t place = classes <= class_colours.size() ? present[rank].label : rank;
    present[rank].colour = cv::Vec3b(class_colours[place % class_colours.size()].data());
  }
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
  return std::format("{}: {} ({} tile{})", entry.label + 1, name, entry.tiles,
                     entry.tiles == 1 ? "" : "s");
}

// Only the tile's brightness stays, so that its own hue cannot pass for a class.
void tint_tile(cv::Mat tile, const MappedClass& entry) {
  for (cv::Vec3b& pixel : cv::Mat_<cv::Vec3b>(tile)) {
    const int grey = (pixel[0] + 2 * pixel[1] + pixel[2]) / 4;
    for (int c = 0; c < 3; ++c) pixel[c] = (2 * grey + 3 * entry.colour[c]) / 5;
  }
  if (std::min(tile.cols, tile.rows) < 24) return;
  cv::rectangle(tile, {0, 0, tile.cols + 1, tile.rows + 1}, cv::Scalar::all(32));
  const std::string number = std::to_string(entry.label + 1);
  const cv::Size size = size_of_text(number);
  if (size.width + 6 > tile.cols) return;
  cv::rectangle(tile, {0, 0, size.width + 5, size.height + 6}, cv::Scalar::all(32), cv::FILLED);
  write_text(tile, number, {2, size.height + 2}, 255);
}

}  // namespace

Image draw_class_map(const ImageView& image, const TileGrid& grid, std::span<const int> labels,
                     std::span<const std::string> classes) {
  if (labels.size() != grid.count()) fail("{} labels for {} tiles", labels.size(), grid.count());
  const int longer = std::max({image.width, image.height, longest_map_side});
  const auto shrunk = [&](int length) { return int(int64_t{length} * longest_map_side / longer); };
  Image picture =
      resize(image, std::max(shrunk(image.width), 1), std::max(shrunk(image.height), 1));

  const std::vector<MappedClass> present = classes_present(labels, classes.size());
  std::vector<std::string> lines;
  std::map<int, const MappedClass*> by_label;
  for (const MappedClass& entry : present) {
    by_label[entry.label] = &entry;
    if (lines.size() < most_legend_lines) lines.push_back(legend_text(entry, classes[entry.label]));
  }
  const size_t named = lines.size();
  if (named < present.size()) lines.push_back(std::format("and {} more", present.size() - named));
  int legend_width = 0;
  for (const std::string& line : lines) {
    legend_width = std::max(legend_width, size_of_text(line).width + legend_line + 24);
  }

  Image map(picture.width + legend_width,
            std::max(picture.height, int(lines.size()) * legend_line + 12));
  cv::Mat canvas(map.height, map.width, CV_8UC3, map.rgb.data());
  canvas = cv::Scalar::all(255);
  cv::Mat(picture.height, picture.width, CV_8UC3, picture.rgb.data())
      .copyTo(canvas({0, 0, picture.width, picture.height}));
  for (size_t tile = 0; tile < labels.size(); ++tile) {
    const Rectangle area = grid[tile];
    const cv::Rect shown(cv::Point(shrunk(area.x), shrunk(area.y)),
                         cv::Point(shrunk(area.x + area.width), shrunk(area.y + area.height)));
    if (labels[tile] >= 0 && !shown.empty()) tint_tile(canvas(shown), *by_label[labels[tile]]);
  }
  for (size_t line = 0; line < lines.size(); ++line) {
    const cv::Point corner(picture.width + 12, 10 + int(line) * legend_line);
    if (line < named) canvas(cv::Rect(corner, cv::Size(18, 18))) = cv::Scalar(present[line].colour);
    write_text(canvas, lines[line], corner + cv::Point(legend_line, 14), 32);
  }
  return map;
}

}  // namespace chromatex
