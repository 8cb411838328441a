#include "image/gis/annotations.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>

#include "core/matrix.hpp"
#include "image/gis/class_raster.hpp"
#include "image/gis/polygons.hpp"

namespace chromatex {
namespace {

struct Extent {
  Point least{INFINITY, INFINITY};
  Point most{-INFINITY, -INFINITY};

  void add(const Polygon& polygon) {
    for (const auto [x, y] : polygon | std::views::join) {
      least = {std::min(least.x, x), std::min(least.y, y)};
      most = {std::max(most.x, x), std::max(most.y, y)};
    }
  }
};

bool meets_image(const Polygon& polygon, Size size) {
  Extent extent;
  extent.add(polygon);
  const auto is_finite = [](Point point) { return std::isfinite(point.x + point.y); };
  return std::ranges::all_of(polygon | std::views::join, is_finite) && extent.most.x > 0 &&
         extent.most.y > 0 && extent.least.x < size.width && extent.least.y < size.height;
}

/// The polygons that meet the image, in prepared pixels. `system` is empty if they need no
/// conversion before `to_pixels`.
std::vector<LabelledPolygon> on_image(const PolygonFile& file, const std::string& system,
                                      const Affine& to_pixels, const Placing& placing) {
  std::optional<Reprojection> reproject;
  if (!system.empty() && !placing.system.empty() && !is_same_system(system, placing.system)) {
    if (!reproject.emplace(system, placing.system) && !file.system.empty())
      refuse("its coordinate system cannot be converted to the image's");
    if (!*reproject) return {};
  }
  std::vector<LabelledPolygon> placed;
  for (LabelledPolygon polygon : file.polygons) {
    for (std::vector<Point>& ring : polygon.rings) {
      if (reproject) {
        std::ranges::transform((*reproject)(ring), ring.begin(),
                               [](const auto& moved) { return Point{moved[0], moved[1]}; });
      }
      std::ranges::transform(ring, ring.begin(), to_pixels);
    }
    if (meets_image(polygon.rings, placing.size)) placed.push_back(std::move(polygon));
  }
  return placed;
}

/// A GeoJSON that states no system has longitudes and latitudes by the standard. But tools also
/// write a scene's own coordinates so, and QuPath writes pixels. The first that fits is taken.
std::vector<LabelledPolygon> place_polygons(const PolygonFile& file, const Placing& placing) {
  Extent all;
  for (const LabelledPolygon& polygon : file.polygons) all.add(polygon.rings);
  const bool may_be_angles =
      std::max(-all.least.x, all.most.x) <= 180 && std::max(-all.least.y, all.most.y) <= 90;
  const Affine from_own = placing.to_own.inverse();
  std::vector<LabelledPolygon> placed;
  if (file.system.empty() && may_be_angles)
    placed = on_image(file, longitude_and_latitude, from_own, placing);
  if (placed.empty()) placed = on_image(file, file.system, from_own, placing);
  if (placed.empty() && file.system.empty() && file.from_qupath)
    placed = on_image(file, "", placing.to_finest.inverse(), placing);
  if (!placed.empty()) return placed;
  const auto [width, height] = placing.size;
  Extent image;
  image.add({{placing.to_own({0, 0}), placing.to_own({double(width), double(height)})}});
  const auto text = [](const Extent& extent) {
    return std::format("({:.8g}, {:.8g}) to ({:.8g}, {:.8g})", extent.least.x, extent.least.y,
                       extent.most.x, extent.most.y);
  };
  refuse("all polygons lie outside the image. They reach from {}, and the image from {} in {}",
         text(all), text(image),
         placing.georeferenced ? "its own coordinates" : "pixels of its finest level");
}

double outer_area(const LabelledPolygon& polygon) {
  const std::vector<Point>& ring = polygon.rings[0];
  double twice = 0;
  for (size_t k = 0; k < ring.size(); ++k) {
    const Point next = ring[(k + 1) % ring.size()];
    twice += (ring[k].x - next.x) * (ring[k].y + next.y);
  }
  return std::abs(twice) / 2;
}

struct PolygonEdge {
  Point top;
  Point bottom;
  int layer;  // the place of its polygon, from the smallest

  double x_at(double y) const {
    return std::lerp(top.x, bottom.x, (y - top.y) / (bottom.y - top.y));
  }
};

/// Cuts the polygons with horizontal lines, under the even-odd rule, which leaves out the holes.
std::vector<TileLabel> scan_polygons(std::span<const LabelledPolygon> polygons,
                                     const Indices& labels, const TileGrid& grid) {
  const auto areas = polygons | std::views::transform(outer_area) | std::ranges::to<std::vector>();
  Indices by_size = first_indices(polygons.size());
  std::ranges::sort(by_size, {}, [&](int k) { return std::pair(areas[k], -k); });
  std::vector<PolygonEdge> waiting, active;
  for (const auto [layer, polygon] : std::views::enumerate(by_size)) {
    for (const std::vector<Point>& ring : polygons[polygon].rings) {
      for (size_t k = 0; k < ring.size(); ++k) {
        const auto [top, bottom] =
            std::ranges::minmax({ring[k], ring[(k + 1) % ring.size()]}, {}, &Point::y);
        if (top.y < bottom.y) waiting.push_back({top, bottom, int(layer)});
      }
    }
  }
  std::ranges::sort(waiting, std::greater(), [](const PolygonEdge& edge) { return edge.top.y; });

  TileCoverage coverage(grid);
  // Each row of pixels has a line, and each tile at least 64.
  const int lines_per_pixel = 63 / grid.first.height + 1;
  for (int line = 0; line < grid.down * grid.first.height * lines_per_pixel; ++line) {
    const auto y_of = [&](double at) { return grid.first.y + at / lines_per_pixel; };
    const double y = y_of(line + 0.5);
    for (; !waiting.empty() && waiting.back().top.y <= y; waiting.pop_back())
      active.push_back(waiting.back());
    std::erase_if(active, [&](const PolygonEdge& edge) { return edge.bottom.y <= y; });
    std::vector<std::pair<double, int>> crossings;
    for (const PolygonEdge& edge : active) crossings.emplace_back(edge.x_at(y), edge.layer);
    std::ranges::sort(crossings);
    std::set<int> inside;
    std::vector<TileCoverage::Run> runs;
    for (double left = 0; const auto [x, layer] : crossings) {
      if (!inside.empty()) {
        const int polygon = by_size[*inside.begin()];
        runs.push_back({left, x, labels[polygon], polygon + 1});
      }
      if (inside.erase(layer) == 0) inside.insert(layer);
      left = x;
    }
    if (!runs.empty()) coverage.add(y_of(line), y_of(line + 1), runs);
  }
  return std::move(coverage).finish();
}

AnnotatedTiles label_by_polygons(PolygonFile file, const Placing& placing, const TileGrid& grid) {
  AnnotatedTiles result;
  if (file.polygons.empty()) refuse("it holds no polygon");
  result.unclassified = std::erase_if(
      file.polygons, [](const LabelledPolygon& polygon) { return polygon.label.empty(); });
  if (file.polygons.empty())
    refuse("no polygon has a class. Classify them in QuPath, or give them a property 'class'");
  const std::vector<LabelledPolygon> placed = place_polygons(file, placing);
  result.outside = file.polygons.size() - placed.size();
  std::map<std::string, int> numbers;
  Indices labels;
  for (const LabelledPolygon& polygon : placed) {
    const auto [entry, is_new] = numbers.try_emplace(polygon.label, numbers.size());
    if (is_new) result.classes.push_back(polygon.label);
    labels.push_back(entry->second);
  }
  result.tiles = scan_polygons(placed, labels, grid);
  return result;
}

}  // namespace

AnnotatedTiles label_tiles(const fs::path& annotations, const ImageSource& image,
                           const Preparation& preparation) {
  const File readable(annotations, File::Mode::read);
  const Placing placing(image, preparation);
  const TileGrid grid = tile_grid(image.header(), preparation);
  std::optional<PolygonFile> polygons = read_polygons(annotations);
  AnnotatedTiles result = polygons ? label_by_polygons(std::move(*polygons), placing, grid)
                                   : label_by_raster(annotations, image.header(), placing, grid);
  if (result.tiles.empty()) refuse("no class covers half of any tile. Use a smaller --tile");
  return result;
}

}  // namespace chromatex
