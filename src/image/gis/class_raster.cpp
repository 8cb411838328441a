#include "image/gis/class_raster.hpp"

#include <algorithm>
#include <atomic>
#include <charconv>
#include <cmath>
#include <ranges>

#include "core/disjoint_sets.hpp"
#include "core/text.hpp"
#include "image/formats/gdal.hpp"
#include "image/gis/outlines.hpp"

#ifdef CHROMATEX_GDAL
#include <cpl_vsi.h>
#include <gdal_alg.h>
#include <gdalwarper.h>
#endif

namespace chromatex {

#ifdef CHROMATEX_GDAL

namespace {

std::string class_key(double value) { return std::format("CLASS_{:.0f}", value); }

/// Cuts rows of class numbers into runs, and numbers their connected regions.
class RegionFinder {
 public:
  explicit RegionFinder(GDALRasterBandH band) : band_(band) {
    int has_no_data = 0;
    const double value = GDAL(GDALGetRasterNoDataValue)(band, &has_no_data);
    if (has_no_data) no_data_ = value;
  }

  /// The runs of the row below the last one. Their regions are provisional.
  std::vector<TileCoverage::Run> next_row(std::span<const double> values) {
    std::vector<TileCoverage::Run> runs;
    auto above = above_.begin();
    for (const auto same : values | std::views::chunk_by(std::equal_to())) {
      const double value = same[0], left = double(same.begin() - values.begin());
      if (value == 0 || value == no_data_ || std::isnan(value)) continue;
      TileCoverage::Run run{left, left + double(same.size()), label_of(value), -1};
      while (above != above_.end() && above->right < run.left) ++above;
      for (auto other = above; other != above_.end() && other->left <= run.right; ++other) {
        if (other->label != run.label) continue;
        if (run.region < 0) run.region = other->region;
        if (run.region != other->region) joins_.emplace_back(run.region, other->region);
      }
      if (run.region < 0) run.region = regions_++;
      runs.push_back(run);
    }
    return above_ = runs;
  }

  AnnotatedTiles finish(std::vector<TileLabel> tiles) && {
    DisjointSets sets(regions_);
    for (const auto [a, b] : joins_) sets.join(a, b);
    const Indices numbers = sets.numbers();
    for (TileLabel& tile : tiles) tile.region = numbers[tile.region] + 1;
    return {std::move(classes_), std::move(tiles)};
  }

 private:
  int label_of(double value) {
    constexpr size_t most_classes = 1000;
    const auto [entry, is_new] = labels_.try_emplace(value, labels_.size());
    if (!is_new) return entry->second;
    if (value != std::floor(value)) refuse("it holds {}, and a class is a whole number", value);
    if (labels_.size() > most_classes)
      refuse("it has over {} different values, too many for classes", most_classes);
    const char* name = GDAL(GDALGetMetadataItem)(band_, class_key(value).c_str(), nullptr);
    const bool named = name != nullptr && *name != 0 && is_text(name);
    classes_.push_back(named ? name : std::format("{:.0f}", value));
    return entry->second;
  }

  GDALRasterBandH band_;
  double no_data_ = 0;
  std::map<double, int> labels_;
  std::vector<std::string> classes_;
  std::vector<TileCoverage::Run> above_;
  std::vector<std::pair<int, int>> joins_;
  int regions_ = 0;
};

/// A view of the first band on the grid of the prepared image, by the nearest pixel.
GdalDataset warped_to_image(GDALDatasetH raster, const Georeference& place,
                            const Placing& placing) {
  Affine to_own = placing.to_own;
  void* exact = GDAL(GDALCreateGenImgProjTransformer3)(place.wkt.c_str(), place.transform.data(),
                                                       placing.system.c_str(), to_own.t.data());
  if (exact == nullptr) refuse("its coordinate system cannot be converted to the image's");
  const std::unique_ptr<GDALWarpOptions, void (*)(GDALWarpOptions*)> options(
      GDAL(GDALCreateWarpOptions)(), GDAL(GDALDestroyWarpOptions));
  options->hSrcDS = raster;
  GDAL(GDALWarpInitDefaultBandMapping)(options.get(), 1);
  options->pfnTransformer = GDAL(GDALApproxTransform);
  options->pTransformerArg =
      GDAL(GDALCreateApproxTransformer)(GDAL(GDALGenImgProjTransform), exact, 0.01);
  GDAL(GDALApproxTransformerOwnsSubtransformer)(options->pTransformerArg, 1);
  GdalDataset warped(GDAL(GDALCreateWarpedVRT)(raster, placing.size.width, placing.size.height,
                                               to_own.t.data(), options.get()));
  if (!warped) refuse("it cannot be laid on the image: {}", GDAL(CPLGetLastErrorMsg)());
  return warped;
}

/// The first of `count` pixels that reaches into [0, length), and the end of those that do.
std::pair<int, int> pixels_within(double origin, double step, int count, int length) {
  return {int(std::clamp<double>(std::floor(-origin / step), 0, count)),
          int(std::clamp<double>(std::ceil((length - origin) / step), 0, count))};
}

/// The bytes of a GeoTIFF with a value for each cell. `describe` may add to its band.
std::string encode_cells(const ClassMap& map, const Placing& placing, GDALDataType type,
                         double no_data, std::vector<float> values,
                         const std::function<void(GDALRasterBandH)>& describe) {
  static std::atomic<int> files = 0;
  const std::string name = std::format("/vsimem/map-{}.tif", ++files);
  const auto [first, across, down, stride] = map.grid;
  std::array<const char*, 2> options{"COMPRESS=DEFLATE", nullptr};
  clear_gdal_error();
  if (const GdalDataset file{GDAL(GDALCreate)(GDAL(GDALGetDriverByName)("GTiff"), name.c_str(),
                                              across, down, 1, type,
                                              const_cast<char**>(options.data()))}) {
    GDAL(GDALSetGeoTransform)(file.get(), placing.to_own.after(cell_corners(map)).t.data());
    if (!placing.system.empty()) GDAL(GDALSetProjection)(file.get(), placing.system.c_str());
    GDALRasterBandH band = GDAL(GDALGetRasterBand)(file.get(), 1);
    GDAL(GDALSetRasterNoDataValue)(band, no_data);
    describe(band);
    std::ignore = GDAL(GDALRasterIO)(band, GF_Write, 0, 0, across, down, values.data(), across,
                                     down, GDT_Float32, 0, 0);
  }
  vsi_l_offset size = 0;
  const std::unique_ptr<GByte, void (*)(void*)> bytes(
      GDAL(VSIGetMemFileBuffer)(name.c_str(), &size, 1), GDAL(VSIFree));
  if (!bytes || GDAL(CPLGetLastErrorType)() >= CE_Failure)
    fail("GDAL cannot make a map: {}", GDAL(CPLGetLastErrorMsg)());
  return {bytes.get(), bytes.get() + size};
}

Indices class_numbers(std::span<const std::string> classes) {
  Indices numbers;
  for (const std::string& name : classes) {
    uint16_t number = 0;
    std::from_chars(name.data(), name.data() + name.size(), number);
    if (number == 0 || std::to_string(number) != name)
      return std::views::iota(1, int(classes.size()) + 1) | std::ranges::to<Indices>();
    numbers.push_back(number);
  }
  return numbers;
}

}  // namespace

AnnotatedTiles label_by_raster(const fs::path& path, const ImageHeader& image,
                               const Placing& placing, const TileGrid& grid) {
  files_of_scene(path);
  const GdalDataset raster = open_dataset(path);
  const int bands = GDAL(GDALGetRasterCount)(raster.get());
  if (bands < 1 || bands > 2) refuse("it has {} bands, and a raster of classes has one", bands);
  if (GDAL(GDALGetDatasetDriver)(raster.get()) == GDAL(GDALGetDriverByName)("JPEG"))
    refuse("it has lossy compression, which blurs its classes. Use PNG or TIFF");
  GDALRasterBandH band = GDAL(GDALGetRasterBand)(raster.get(), 1);
  RegionFinder regions(band);
  Size size = size_of_band(band);
  const size_t block_bytes = GDAL(GDALGetDataTypeSizeBytes)(GDAL(GDALGetRasterDataType)(band)) *
                             size_t(std::min(block_size(band).height, 1024) + 128);
  CacheShare cache;
  cache.resize(int64_t(block_bytes * (size.width + placing.size.width)));

  Affine to_pixels = Affine::scaling(size, placing.size);
  GdalDataset warped;
  // The map of a slide is placed in pixels, and has no coordinate system.
  const std::optional<Georeference> place = georeference_of(raster.get());
  if (place && (placing.georeferenced || (place->wkt.empty() && size != image.size()))) {
    to_pixels = placing.to_own.inverse().after({place->transform});
    const auto& t = to_pixels.t;
    if (t[1] <= 0 || t[5] <= 0 || t[2] != 0 || t[4] != 0 ||
        (!place->wkt.empty() && !placing.system.empty() &&
         !is_same_system(place->wkt, placing.system))) {
      warped = warped_to_image(raster.get(), *place, placing);
      band = GDAL(GDALGetRasterBand)(warped.get(), 1);
      size = placing.size;
      to_pixels = {};
    }
  } else if (size != image.size() && !is_reduced_copy(size, image.size())) {
    refuse("it has {} x {} pixels, and the image {} x {}", size.width, size.height, image.width,
           image.height);
  }

  const auto& t = to_pixels.t;
  const auto [left, right] = pixels_within(t[0], t[1], size.width, placing.size.width);
  const auto [top, bottom] = pixels_within(t[3], t[5], size.height, placing.size.height);
  TileCoverage coverage(grid);
  std::vector<double> values(right - left);
  for (int y = top; y < bottom && left < right; ++y) {
    clear_gdal_error();
    check_gdal(GDAL(GDALRasterIO)(band, GF_Read, left, y, right - left, 1, values.data(),
                                  right - left, 1, GDT_Float64, 0, 0) == CE_None,
               path);
    std::vector<TileCoverage::Run> runs = regions.next_row(values);
    for (TileCoverage::Run& run : runs) {
      for (double* end : {&run.left, &run.right}) *end = t[0] + (left + *end) * t[1];
    }
    coverage.add(t[3] + y * t[5], t[3] + (y + 1) * t[5], runs);
  }
  AnnotatedTiles result = std::move(regions).finish(std::move(coverage).finish());
  if (result.classes.empty())
    refuse("it has no class, or all of its classes lie outside the image");
  return result;
}

std::string encode_class_raster(const ClassMap& map, const Placing& placing,
                                std::span<const std::string> classes) {
  const Indices numbers = class_numbers(classes);
  std::vector<float> values;
  for (const MapCell& cell : map.cells) values.push_back(cell.label < 0 ? 0 : numbers[cell.label]);
  const int most = std::ranges::max(numbers);
  const GDALDataType type = most < 256 ? GDT_Byte : most < 65536 ? GDT_UInt16 : GDT_UInt32;
  return encode_cells(map, placing, type, 0, std::move(values), [&](GDALRasterBandH band) {
    const std::shared_ptr<void> palette(GDAL(GDALCreateColorTable)(GPI_RGB),
                                        GDAL(GDALDestroyColorTable));
    for (const auto& [number, name, colour] :
         std::views::zip(numbers, classes, class_colours(map, classes.size()))) {
      const GDALColorEntry entry{colour[0], colour[1], colour[2], 255};
      GDAL(GDALSetColorEntry)(palette.get(), number, &entry);
      GDAL(GDALSetMetadataItem)(band, class_key(number).c_str(), name.c_str(), nullptr);
    }
    if (type != GDT_UInt32) GDAL(GDALSetRasterColorTable)(band, palette.get());
  });
}

std::string encode_probability_raster(const ClassMap& map, const Placing& placing) {
  std::vector<float> values;
  for (const MapCell& cell : map.cells) values.push_back(cell.label < 0 ? NAN : cell.probability);
  return encode_cells(map, placing, GDT_Float32, NAN, std::move(values), [](GDALRasterBandH) {});
}

#else

AnnotatedTiles label_by_raster(const fs::path& path, const ImageHeader&, const Placing&,
                               const TileGrid&) {
  fail_without_gdal(path);
}

std::string encode_class_raster(const ClassMap&, const Placing&, std::span<const std::string>) {
  fail_without_gdal("a raster of classes");
}

std::string encode_probability_raster(const ClassMap&, const Placing&) {
  fail_without_gdal("a raster of probabilities");
}

#endif

}  // namespace chromatex
