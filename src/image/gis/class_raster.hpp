#pragma once

#include "image/class_map.hpp"
#include "image/gis/annotations.hpp"
#include "image/gis/coordinates.hpp"

// Rasters of class numbers, in which 0 is no class. They need GDAL.
namespace chromatex {

/// A raster with a georeference is laid on the image by that. Any other must have the image's size,
/// or be a smaller copy of it. Its regions are the pixels of a class that touch, also by a corner.
AnnotatedTiles label_by_raster(const fs::path& path, const ImageHeader& image,
                               const Placing& placing, const TileGrid& grid);

/// A GeoTIFF with a pixel for each cell. Classes that are all named by numbers keep those; others
/// count from 1. The file holds their colours, and their names as metadata CLASS_1, CLASS_2, ...
std::string encode_class_raster(const ClassMap& map, const Placing& placing,
                                std::span<const std::string> classes);

/// The same grid, with the probability of each cell's class.
std::string encode_probability_raster(const ClassMap& map, const Placing& placing);

}  // namespace chromatex
