#include "image/gis/polygons.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/text.hpp"
#include "image/formats/gdal.hpp"

#ifdef CHROMATEX_GDAL
#include <ogr_api.h>
#include <ogr_srs_api.h>
#endif

namespace chromatex {
namespace {

using nlohmann::json;

/// It is null if `object` lacks the member, or is no object.
const json& member(const json& object, const char* name) {
  static const json null;
  return object.contains(name) ? object[name] : null;
}

std::string class_name(const json& value) {
  if (value.is_number()) return std::format("{}", value.get<double>());
  return value.is_string() ? std::string(trimmed(value.get<std::string>())) : "";
}

std::string class_in(const json& properties) {
  const json& qupath = member(properties, "classification");
  std::string name = class_name(qupath.is_object() ? member(qupath, "name") : qupath);
  // QuPath lists the parts of a derived class, which it shows as "Tumor: Positive".
  for (const json& part : member(qupath, "names")) {
    if (!member(qupath, "name").is_string()) name += (name.empty() ? "" : ": ") + class_name(part);
  }
  for (const auto& [key, value] : properties.items()) {
    if (name.empty() && lower_case(key) == "class") name = class_name(value);
  }
  return name;
}

/// Points and lines have no area, and are passed over.
void add_geometry(const json& geometry, const std::string& label, PolygonFile& file) {
  if (!is_text(label)) refuse("the class {} is not UTF-8 text", excerpt(label));
  const auto add_polygon = [&](const json& rings) {
    Polygon polygon;
    for (const json& ring : rings) {
      std::vector<Point>& points = polygon.emplace_back();
      for (const json& point : ring) points.emplace_back(point.at(0), point.at(1));
    }
    if (!polygon.empty()) file.polygons.emplace_back(composed(label), std::move(polygon));
  };
  const auto add_simple = [&](const json& simple) {
    if (member(simple, "type") == "Polygon") add_polygon(simple.at("coordinates"));
    if (member(simple, "type") == "MultiPolygon")
      std::ranges::for_each(simple.at("coordinates"), add_polygon);
  };
  add_simple(geometry);
  std::ranges::for_each(member(geometry, "geometries"), add_simple);
}

PolygonFile read_geojson(const fs::path& path) try {
  PolygonFile file, detections;
  // Each feature is dropped once it is read, since a tree of JSON takes many times its text.
  const auto take = [&](int depth, json::parse_event_t event, const json& value) {
    if (depth > 2 || event != json::parse_event_t::object_end) return true;
    if (depth == 0)
      file.system = class_name(member(member(member(value, "crs"), "properties"), "name"));
    if (member(value, "type") != "Feature") return true;
    const json& properties = member(value, "properties");
    const json& kind =
        member(properties, properties.contains("objectType") ? "objectType" : "object_type");
    file.from_qupath |= properties.contains("classification");
    add_geometry(member(value, "geometry"), class_in(properties),
                 kind == "cell" || kind == "detection" ? detections : file);
    return false;
  };
  std::ignore = json::parse(read_file(path), take);
  // QuPath's "all objects" include the cells inside the annotations.
  const auto has_class = [](const LabelledPolygon& polygon) { return !polygon.label.empty(); };
  if (std::ranges::none_of(file.polygons, has_class))
    file.polygons.append_range(detections.polygons);
  return file;
} catch (const json::exception& error) {
  const std::string_view what = error.what();
  const size_t start = what.find(' ') + 1;
  refuse("it is not valid GeoJSON: {}", what.substr(start, what.find("; last read") - start));
}

#ifdef CHROMATEX_GDAL

PolygonFile read_gis_layer(const fs::path& path) {
  const GdalDataset dataset = open_dataset(path, GDAL_OF_VECTOR);
  std::vector<OGRLayerH> layers;
  for (int k = 0; k < GDAL(GDALDatasetGetLayerCount)(dataset.get()); ++k) {
    OGRLayerH layer = GDAL(GDALDatasetGetLayer)(dataset.get(), k);
    if (GDAL(OGR_L_FindFieldIndex)(layer, "class", 1) >= 0) layers.push_back(layer);
  }
  if (layers.size() != 1)
    refuse("{} of its layers have a field 'class', and one must", layers.size());
  const auto owned = [](char* text) {
    const std::unique_ptr<char, void (*)(void*)> held(text, GDAL(VSIFree));
    return std::string(text != nullptr ? text : "");
  };
  PolygonFile file;
  if (OGRSpatialReferenceH system = GDAL(OGR_L_GetSpatialRef)(layers[0])) {
    char* wkt = nullptr;
    GDAL(OSRExportToWkt)(system, &wkt);
    file.system = owned(wkt);
  }
  const int field = GDAL(OGR_L_FindFieldIndex)(layers[0], "class", 1);
  clear_gdal_error();
  while (OGRFeatureH next = GDAL(OGR_L_GetNextFeature)(layers[0])) {
    const std::shared_ptr<void> feature(next, GDAL(OGR_F_Destroy));
    OGRGeometryH geometry = GDAL(OGR_F_GetGeometryRef)(next);
    if (geometry == nullptr) continue;
    add_geometry(json::parse(owned(GDAL(OGR_G_ExportToJson)(geometry)), nullptr, false),
                 std::string(trimmed(GDAL(OGR_F_GetFieldAsString)(next, field))), file);
  }
  check_gdal(true, path);
  return file;
}

#else

PolygonFile read_gis_layer(const fs::path& path) { fail_without_gdal(path); }

#endif

std::string json_text(const std::string& text) {
  return json(text).dump(-1, ' ', false, json::error_handler_t::replace);
}

}  // namespace

std::optional<PolygonFile> read_polygons(const fs::path& path) {
  const std::string extension = lower_case(path.extension().string());
  if (extension == ".gpkg" || extension == ".shp") return read_gis_layer(path);
  if (extension == ".geojson" || extension == ".json") return read_geojson(path);
  return std::nullopt;
}

std::string encode_geojson(const ClassMap& map, const Placing& placing,
                           std::span<const std::string> classes) {
  std::string text = R"({"type":"FeatureCollection",)";
  if (!placing.system.empty()) {
    text += std::format(R"("crs":{{"type":"name","properties":{{"name":{}}}}},)",
                        json_text(name_of_system(placing.system)));
  }
  text += "\"features\":[";
  const std::vector<Colour> colours = class_colours(map, classes.size());
  const Affine to_prepared = cell_corners(map);
  const auto close = [&](const char* end) {
    if (text.back() == ',') text.pop_back();
    text += end;
  };
  for (MapRegion& region : merge_cells(map)) {
    text +=
        "\n"
        R"({"type":"Feature","geometry":{"type":"Polygon","coordinates":[)";
    for (std::vector<Point>& ring : region.outline) {
      // GeoJSON's outer rings run anticlockwise.
      if (placing.to_own.determinant() < 0) std::ranges::reverse(ring);
      text += '[';
      for (const Point corner : ring) {
        const auto [x, y] = to_prepared(corner);
        const Point own = placing.to_own({std::clamp<double>(x, 0, placing.size.width),
                                          std::clamp<double>(y, 0, placing.size.height)});
        text += std::format("[{:.15g},{:.15g}],", own.x, own.y);
      }
      close("],");
    }
    close("]},");
    text += std::format(
        R"("properties":{{"objectType":"annotation","classification":{{"name":{0},"color":{1}}},)"
        R"("measurements":{{"probability":{2}}},"class":{0},"probability":{2},"tiles":{3}}}}},)",
        json_text(classes[region.label]), colours[region.label],
        std::format("{:.6f}", region.probability), region.cells);
  }
  close("\n]}\n");
  return text;
}

}  // namespace chromatex
