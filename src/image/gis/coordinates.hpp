#pragma once

#include <span>
#include <string>
#include <string_view>

#include "image/preparation.hpp"

// Pixels and places on the ground. A coordinate system is given as WKT or by its code, and has x
// before y.
namespace chromatex {

struct Point {
  double x = 0;
  double y = 0;
  bool operator==(const Point&) const = default;
};

/// An affine map, with its numbers in the order of Georeference::transform.
struct Affine {
  std::array<double, 6> t{0, 1, 0, 0, 0, 1};

  static Affine scaling(Size from, Size to) {
    return {{0, double(to.width) / from.width, 0, 0, 0, double(to.height) / from.height}};
  }
  Point operator()(Point p) const {
    return {t[0] + p.x * t[1] + p.y * t[2], t[3] + p.x * t[4] + p.y * t[5]};
  }
  /// The map that applies `first`, and then this one.
  Affine after(const Affine& first) const;
  double determinant() const { return t[1] * t[5] - t[2] * t[4]; }
  Affine inverse() const;
};

/// Where a prepared image lies.
struct Placing {
  Placing(const ImageSource& image, const Preparation& preparation);

  Size size;
  Affine to_finest;  // from prepared pixels to those of the finest level
  Affine to_own;     // to the image's own coordinates: a scene's ground, or else the finest pixels
  bool georeferenced = false;
  std::string system;  // empty if it is not known
};

/// Whether this build has GDAL, which rasters of classes and coordinate systems need.
bool has_gdal();

/// The name for a GeoJSON's `crs` member.
std::string name_of_system(const std::string& system);
constexpr const char* longitude_and_latitude = "urn:ogc:def:crs:OGC:1.3:CRS84";

bool is_same_system(const std::string& a, const std::string& b);

/// Converts points from one coordinate system to another.
class Reprojection {
 public:
  Reprojection(const std::string& from, const std::string& to);

  /// False if no conversion is known.
  explicit operator bool() const { return handle_ != nullptr; }
  /// Gives x, y and z. A point that has no place in the new system becomes infinite.
  std::vector<std::array<double, 3>> operator()(std::span<const Point> points) const;

 private:
  std::shared_ptr<void> handle_;
};

/// The length of a projected system's unit; 0 for a system of angles.
double metres_per_unit(const std::string& system);

}  // namespace chromatex
