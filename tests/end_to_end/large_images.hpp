#pragma once

#include <ranges>

#include "end_to_end/sets.hpp"

namespace chromatex {

using namespace std::string_literals;

inline constexpr const char* python_tools = R"(
import csv, json, os, sys, numpy as np, openslide, tifffile
from osgeo import gdal, ogr, osr
from PIL import Image
gdal.UseExceptions()
random = np.random.default_rng(1)

def save(name, pixels):
    os.makedirs(os.path.dirname(name), exist_ok=True)
    Image.fromarray(np.ascontiguousarray(pixels)).save(name, compress_level=0)

def stain(height, width):
    return (random.integers(0, 60, (height, width, 3)) + (170, 70, 150)).astype('u1')

def halved(pixels):
    height, width, _ = pixels.shape
    return ((pixels.reshape(height // 2, 2, width // 2, 2, 3).sum((1, 3)) + 2) // 4).astype('u1')

def slide(name, pixels, mpp=0.5, **options):
    scale = {'resolution': (1e4 / mpp, 1e4 / mpp), 'resolutionunit': 'CENTIMETER'} if mpp else {}
    with tifffile.TiffWriter(name) as file:
        file.write(pixels, tile=(240, 240), metadata=None, **scale, **options)
        file.write(halved(halved(pixels)), tile=(128, 128), subfiletype=1, metadata=None)

# With a scanner's mark, a file is read by OpenSlide and not by GDAL.
def aperio(name, pixels, mpp=0.5):
    slide(name, pixels, 0, compression='zlib', description=f'Aperio Image Library|MPP = {mpp}')

def system(code):
    known = osr.SpatialReference()
    known.ImportFromEPSG(code)
    known.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
    return known

def box(left, top, right, bottom):
    return [[left, top], [right, top], [right, bottom], [left, bottom], [left, top]]

def feature(rings, properties):
    return {'type': 'Feature', 'geometry': {'type': 'Polygon', 'coordinates': rings}, 'properties': properties}

def qupath(name, *rings):
    return feature(rings, {'objectType': 'annotation', 'classification': {'name': name, 'color': [0, 0, 0]}})

def geojson(name, features, **members):
    with open(name, 'w') as file: json.dump({'type': 'FeatureCollection', 'features': features, **members}, file)

def scene(name, bands, kind=gdal.GDT_Int16, no_data=None, options=(), place=(500000, 30, 0, 4000000, 0, -30), code=32615):
    count, height, width = bands.shape
    file = gdal.GetDriverByName('GTiff').Create(name, width, height, count, kind, list(options))
    file.SetGeoTransform(place)
    file.SetSpatialRef(system(code))
    for k in range(count):
        if no_data is not None: file.GetRasterBand(k + 1).SetNoDataValue(no_data)
        file.GetRasterBand(k + 1).WriteArray(bands[k])

def to_bytes(bands, low, high):
    return np.floor((np.moveaxis(bands, 0, 2).astype(float) - low) * 255 / (high - low) + 0.5).clip(0, 255).astype('u1')
)";

class LargeImages : public Job {
 protected:
  static constexpr const char* few = " --features haralick --spaces rgb --distances 1 --threads 1";

  void SetUp() override {
    static const bool has_tools =
        Process({"/usr/bin/python3", "-c", python_tools}).wait().status == 0;
    if (!has_tools)
      GTEST_SKIP() << "this needs python3-gdal, python3-openslide and python3-tifffile";
    make_folder(data);
  }

  std::string python(const std::string& script, const Words& arguments = {}) const {
    return run_python(python_tools + script, arguments, scratch.path());
  }

  struct Table {
    Words names;
    Words labels;
    std::vector<Words> values;
  };

  Table features(const fs::path& input, const std::string& options = "", int ranks = 0) const {
    run_job("extract", input, out, options + few, ranks);
    Table table;
    for (const Words& row : csv_rows(succeed({"export", out})) | std::views::drop(1)) {
      table.names.push_back(row[0]);
      table.labels.push_back(row[1]);
      table.values.emplace_back(row.begin() + 4, row.end());
    }
    return table;
  }

  std::string why_refused(const std::string& options) const {
    return refused(Words{"extract", data, "--out", out} + words(options + few));
  }

  const fs::path data = scratch / "data";
  const fs::path cut = scratch / "cut";
};

}  // namespace chromatex
