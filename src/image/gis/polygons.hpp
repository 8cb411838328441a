#pragma once

#include <vector>

#include "image/gis/coordinates.hpp"
#include "image/gis/outlines.hpp"

// Files of polygons with classes.
namespace chromatex {

struct LabelledPolygon {
  std::string label;  // empty if it has no class
  Polygon rings;
};

struct PolygonFile {
  std::vector<LabelledPolygon> polygons;  // one for each part of a multipolygon
  std::string system;                     // empty if the file does not state it
  bool from_qupath = false;
};

/// Reads GeoJSON, a GeoPackage or a shapefile. It gives nothing for a file of another kind.
std::optional<PolygonFile> read_polygons(const fs::path& path);

/// A map's regions as GeoJSON in the image's own coordinates, in the form that QuPath exports.
std::string encode_geojson(const ClassMap& map, const Placing& placing,
                           std::span<const std::string> classes);

}  // namespace chromatex
