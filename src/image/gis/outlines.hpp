#pragma once

#include "image/class_map.hpp"
#include "image/gis/coordinates.hpp"

// The shapes and the areas of the classes in a map.
namespace chromatex {

/// An outer ring, and then the holes. A ring ends with its first point.
using Polygon = std::vector<std::vector<Point>>;

/// Cells of one class that are joined by their sides.
struct MapRegion {
  int label = 0;
  size_t cells = 0;
  double probability = 0;  // the mean over the cells
  Polygon outline;         // in cells; no ring touches itself
};

std::vector<MapRegion> merge_cells(const ClassMap& map);

/// From a column and a row of the map to the corner of that cell in the prepared image.
Affine cell_corners(const ClassMap& map);

struct ClassAreas {
  std::vector<size_t> cells;  // by class
  std::vector<double> areas;
  std::string unit;  // "ha" for a scene, "mm2" for a slide, or "px" if the scale is not known
};

ClassAreas measure_areas(const ClassMap& map, size_t classes, const Placing& placing,
                         const ImageHeader& header);

}  // namespace chromatex
