#include "image/gis/outlines.hpp"

#include <cmath>

#include "core/disjoint_sets.hpp"

namespace chromatex {
namespace {

/// Walks once around a ring of a region, from the top edge of a cell, with the outside on the left.
/// Where two of its cells meet only at a corner it turns left, so that the ring bounds one piece of
/// the outside, and is valid.
std::vector<Point> trace_ring(int start_x, int start_y, const auto& is_in_region,
                              const auto& mark_top_edge) {
  std::vector<Point> ring;
  int x = start_x, y = start_y, dx = 1, dy = 0;
  do {
    if (dx == 1) mark_top_edge(x, y);
    const Point corner{x + (1 + dx + dy) / 2.0, y + (1 + dy - dx) / 2.0};
    if (is_in_region(x + dx + dy, y + dy - dx)) {
      std::tie(x, y, dx, dy) = std::tuple(x + dx + dy, y + dy - dx, dy, -dx);
      ring.push_back(corner);
    } else if (is_in_region(x + dx, y + dy)) {
      std::tie(x, y) = std::tuple(x + dx, y + dy);
    } else {
      std::tie(dx, dy) = std::tuple(-dy, dx);
      ring.push_back(corner);
    }
  } while (x != start_x || y != start_y || dx != 1);
  ring.push_back(ring[0]);
  return ring;
}

/// Square metres on the Earth's ellipsoid, for the cell at this corner.
double ground_area(const Reprojection& to_geocentric, const Affine& to_ground, Point corner) {
  const auto [x, y] = corner;
  const auto ends = to_geocentric(std::array{to_ground({x, y + 0.5}), to_ground({x + 1, y + 0.5}),
                                             to_ground({x + 0.5, y}), to_ground({x + 0.5, y + 1})});
  const auto cross = [&](int i, int j) {
    return (ends[1][i] - ends[0][i]) * (ends[3][j] - ends[2][j]) -
           (ends[1][j] - ends[0][j]) * (ends[3][i] - ends[2][i]);
  };
  const double area = std::hypot(cross(0, 1), cross(1, 2), cross(2, 0));
  return std::isfinite(area) ? area : 0;
}

}  // namespace

std::vector<MapRegion> merge_cells(const ClassMap& map) {
  const int across = map.grid.across, count = int(map.cells.size());
  DisjointSets sets(count);
  for (int cell = 0; cell < count; ++cell) {
    const int label = map.cells[cell].label;
    if (cell % across > 0 && map.cells[cell - 1].label == label) sets.join(cell, cell - 1);
    if (cell >= across && map.cells[cell - across].label == label) sets.join(cell, cell - across);
  }
  const Indices numbers = sets.numbers();
  std::vector<MapRegion> regions(std::ranges::max(numbers) + 1);
  std::vector<bool> traced(count);
  for (int cell = 0; cell < count; ++cell) {
    if (map.cells[cell].label < 0) continue;
    MapRegion& region = regions[numbers[cell]];
    region.label = map.cells[cell].label;
    region.probability += (map.cells[cell].probability - region.probability) / ++region.cells;
    const auto is_in_region = [&](int x, int y) {
      return x >= 0 && x < across && y >= 0 && y < map.grid.down &&
             numbers[y * across + x] == numbers[cell];
    };
    if (traced[cell] || is_in_region(cell % across, cell / across - 1)) continue;
    region.outline.push_back(trace_ring(cell % across, cell / across, is_in_region,
                                        [&](int x, int y) { traced[y * across + x] = true; }));
  }
  std::erase_if(regions, [](const MapRegion& region) { return region.cells == 0; });
  return regions;
}

Affine cell_corners(const ClassMap& map) {
  const double side = map.stride();
  return {{map.grid.first.x + map.margin(), side, 0, map.grid.first.y + map.margin(), 0, side}};
}

ClassAreas measure_areas(const ClassMap& map, size_t classes, const Placing& placing,
                         const ImageHeader& header) {
  ClassAreas result{std::vector<size_t>(classes), std::vector<double>(classes), "px"};
  double each = placing.to_finest.after(cell_corners(map)).determinant();
  double per_unit = 1;
  const Affine to_ground = placing.to_own.after(cell_corners(map));
  std::optional<Reprojection> curved;
  if (!placing.system.empty()) {
    const double flat =
        std::abs(to_ground.determinant()) * std::pow(metres_per_unit(placing.system), 2);
    // A projection's own areas serve, as in a GIS, unless it distorts them as Mercator's does.
    curved.emplace(placing.system, "EPSG:4978");
    const Point centre{map.grid.across / 2.0 - 0.5, map.grid.down / 2.0 - 0.5};
    const double ground = *curved ? ground_area(*curved, to_ground, centre) : 0;
    if (ground == 0 || std::abs(flat / ground - 1) < 0.01) curved.reset();
    if (curved || flat > 0) std::tie(each, per_unit, result.unit) = std::tuple(flat, 1e4, "ha");
  } else if (header.mpp > 0 && header.kind != ImageKind::scene) {
    std::tie(each, per_unit, result.unit) = std::tuple(each * header.mpp * header.mpp, 1e6, "mm2");
  }
  for (int cell = 0; cell < std::ssize(map.cells); ++cell) {
    const int label = map.cells[cell].label, row = cell / map.grid.across;
    if (label < 0) continue;
    ++result.cells[label];
    const Point corner{double(cell % map.grid.across), double(row)};
    result.areas[label] += (curved ? ground_area(*curved, to_ground, corner) : each) / per_unit;
  }
  return result;
}

}  // namespace chromatex
