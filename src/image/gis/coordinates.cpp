#include "image/gis/coordinates.hpp"

#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "image/formats/gdal.hpp"

#ifdef CHROMATEX_GDAL
#include <ogr_srs_api.h>
#endif

namespace chromatex {

Affine Affine::after(const Affine& first) const {
  const auto& u = first.t;
  const Point origin = (*this)({u[0], u[3]});
  return {{origin.x, t[1] * u[1] + t[2] * u[4], t[1] * u[2] + t[2] * u[5], origin.y,
           t[4] * u[1] + t[5] * u[4], t[4] * u[2] + t[5] * u[5]}};
}

Affine Affine::inverse() const {
  const double d = determinant();
  if (!std::isnormal(d)) refuse("its georeference gives a pixel no size");
  const Affine linear{{0, t[5] / d, -t[2] / d, 0, -t[4] / d, t[1] / d}};
  return linear.after({{-t[0], 1, 0, -t[3], 0, 1}});
}

Placing::Placing(const ImageSource& image, const Preparation& preparation)
    : size(prepared_bounds(image.header(), preparation).size()),
      to_finest(Affine::scaling(size, image.header().size())),
      to_own(to_finest) {
  const std::optional<Georeference> place = has_gdal() ? image.georeference() : std::nullopt;
  if (!place) return;
  to_own = Affine{place->transform}.after(to_finest);
  georeferenced = true;
  system = place->wkt;
}

#ifdef CHROMATEX_GDAL

namespace {

std::shared_ptr<void> system_from(const std::string& text) {
  std::shared_ptr<void> system(GDAL(OSRNewSpatialReference)(nullptr),
                               GDAL(OSRDestroySpatialReference));
  std::string copy = text;
  char* wkt = copy.data();
  // GDAL would take any other text for a file or a web address.
  const auto begins = [&](const char* start) { return lower_case(text).starts_with(start); };
  const bool is_code = std::ranges::any_of(
      std::array{"urn:ogc:def:crs:", "epsg:", "esri:", "http://www.opengis.net/def/crs/"}, begins);
  if ((is_code ? GDAL(OSRSetFromUserInput)(system.get(), wkt)
               : GDAL(OSRImportFromWkt)(system.get(), &wkt)) != OGRERR_NONE) {
    refuse("the coordinate system {} is not known", excerpt(text));
  }
  GDAL(OSRSetAxisMappingStrategy)(system.get(), OAMS_TRADITIONAL_GIS_ORDER);
  return system;
}

}  // namespace

bool has_gdal() { return true; }

std::string name_of_system(const std::string& system) {
  const auto parsed = system_from(system);
  const char* authority = GDAL(OSRGetAuthorityName)(parsed.get(), nullptr);
  const char* code = GDAL(OSRGetAuthorityCode)(parsed.get(), nullptr);
  if (authority == nullptr || code == nullptr) return system;
  const std::string name = std::format("urn:ogc:def:crs:{}::{}", authority, code);
  return name.ends_with("EPSG::4326") ? longitude_and_latitude : name;
}

bool is_same_system(const std::string& a, const std::string& b) {
  return a == b || GDAL(OSRIsSame)(system_from(a).get(), system_from(b).get());
}

Reprojection::Reprojection(const std::string& from, const std::string& to) {
  if (void* made =
          GDAL(OCTNewCoordinateTransformation)(system_from(from).get(), system_from(to).get())) {
    handle_.reset(made, GDAL(OCTDestroyCoordinateTransformation));
  }
}

std::vector<std::array<double, 3>> Reprojection::operator()(std::span<const Point> points) const {
  std::vector<std::array<double, 3>> moved;
  for (const auto [x, y] : points) {
    auto& p = moved.emplace_back(std::array{x, y, 0.0});
    if (!GDAL(OCTTransform)(handle_.get(), 1, &p[0], &p[1], &p[2])) p.fill(INFINITY);
  }
  return moved;
}

double metres_per_unit(const std::string& system) {
  const auto parsed = system_from(system);
  return GDAL(OSRIsGeographic)(parsed.get()) ? 0 : GDAL(OSRGetLinearUnits)(parsed.get(), nullptr);
}

#else

// Without GDAL, no image has a coordinate system.
bool has_gdal() { return false; }
std::string name_of_system(const std::string& system) { return system; }
bool is_same_system(const std::string& a, const std::string& b) { return a == b; }
Reprojection::Reprojection(const std::string&, const std::string&) {}
std::vector<std::array<double, 3>> Reprojection::operator()(std::span<const Point>) const {
  return {};
}
double metres_per_unit(const std::string&) { return 0; }

#endif

}  // namespace chromatex
