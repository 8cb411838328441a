// Scenes, and the TIFFs that are too large or have too many bands for a picture, through GDAL.
#include <algorithm>
#include <cmath>

#include "core/limits.hpp"
#include "image/bands.hpp"
#include "image/formats/gdal.hpp"
#include "image/gis/coordinates.hpp"

namespace chromatex {
namespace {

/// An image with more values than this is read by window.
[[maybe_unused]] constexpr size_t most_values_whole = size_t{1} << 24;

/// Whether the reader of pictures cannot take the file at all.
bool needs_gdal(const ImageFile& file) {
  if (const auto& tiff = file.tiff) {
    if (tiff->pages.planes > 1) return tiff->has_channel_pages;
    return !tiff->is_picture || (tiff->size.pixels() > limits::pixels && tiff->is_plain);
  }
  return file.start.find("jP  ") == 4 || file.start.starts_with("\xFF\x4F\xFF\x51") ||
         (file.start.contains("<VRTDataset") && !file.start.contains('\0'));
}

#ifdef CHROMATEX_GDAL

GDALRasterBandH at_level(GDALRasterBandH band, int level) {
  if (level > 0) band = GDAL(GDALGetOverview)(band, level - 1);
  if (band == nullptr) refuse("one of its bands lacks level {}", level);
  return band;
}

/// Micrometres a pixel on the ground; 0 unless the scene is projected.
double ground_mpp(GDALDatasetH dataset) {
  const std::optional<Georeference> place = georeference_of(dataset);
  double metres = 0;
  if (place && place->wkt.starts_with("PROJ")) metres = metres_per_unit(place->wkt);
  return metres == 0 ? 0 : 1e6 * metres * std::hypot(place->transform[1], place->transform[4]);
}

class Scene final : public ImageSource {
 public:
  explicit Scene(const ImageFile& file) : path_(file.path), is_tiff_(file.tiff.has_value()) {
    const std::vector<fs::path> files = files_of_scene(path_);
    for (const int page : file.tiff ? file.tiff->pages.images : std::vector{0}) add_bands(page);
    if (bands_.empty()) refuse("it has no bands");
    const Size size = size_of_band(bands_[0]);
    check_side_limit(size.width, size.height);
    header_ = {.width = size.width, .height = size.height, .bands = int(bands_.size())};
    describe_values();
    describe_blocks(file);
    std::array<double, 6> transform{};
    const bool placed =
        !file.tiff && GDAL(GDALGetGeoTransform)(pages_[0].get(), transform.data()) == CE_None;
    header_.kind = file.tiff ? file.tiff->kind : placed ? ImageKind::scene : ImageKind::picture;
    header_.mpp = file.tiff ? file.tiff->mpp : ground_mpp(pages_[0].get());
    content_ = hash_files(files, header_);
    cache_.resize(int64_t(header_.cache_bytes));
  }

  const ImageHeader& header() const override { return header_; }
  Fingerprint content() const override { return content_; }
  std::optional<Georeference> georeference() const override {
    return georeference_of(pages_[0].get());
  }

  Image read(const Rectangle& window, int level, int bit_depth) override {
    if (header_.measured) refuse("its bands are not grey or colour. Choose --bands and --range");
    const bool grey = header_.bands == 1;
    std::vector<float> values =
        read_values(window, level, std::array{1, grey ? 1 : 2, grey ? 1 : 3});
    const int white = header_.sixteen_bit && bit_depth > 0 ? (1 << bit_depth) - 1 : white_;
    if (palette_) look_up_colours(values);
    if (const auto over =
            std::ranges::find_if(values, [&](float value) { return value > float(white); });
        over != values.end()) {
      refuse("it holds a value above the {} that --bit-depth {} allows", white, bit_depth);
    }
    const ValueRange range{0, double(white)};
    return std::move(to_triples(values, window.size(), std::array{range, range, range})[0]);
  }

  std::vector<float> read_values(const Rectangle& window, int level,
                                 std::span<const int> bands) override {
    const size_t count = window.size().pixels();
    std::vector<float> values(bands.size() * count);
    // The number of bands in which each pixel has the no-data value.
    std::vector<uint16_t> gaps(count);
    for (size_t k = 0; k < bands.size(); ++k) {
      const std::span plane = std::span(values).subspan(k * count, count);
      GDALRasterBandH band = bands_[std::min(bands[k], header_.bands) - 1];
      read_band(at_level(band, level), window, plane.data(), GDT_Float32);
      int has_no_data = 0;
      const auto no_data = float(GDAL(GDALGetRasterNoDataValue)(band, &has_no_data));
      for (size_t pixel = 0; has_no_data && pixel < count; ++pixel) {
        if (plane[pixel] != no_data) continue;
        if (header_.measured) plane[pixel] = NAN;
        ++gaps[pixel];
      }
    }
    // A colour may well have the no-data value in one of its channels.
    const std::vector<uint8_t> inside = read_validity(window, level);
    for (size_t pixel = 0; pixel < count; ++pixel) {
      if (inside[pixel] != 0 && gaps[pixel] < bands.size()) continue;
      for (size_t k = 0; k < bands.size(); ++k) values[k * count + pixel] = NAN;
    }
    return values;
  }

  DepthEvidence depth_evidence() override {
    DepthEvidence evidence = DepthEvidence::none;
    for (const Rectangle& window : sample_windows(header_.size(), size_t{1} << 20)) {
      for (const float value : read_values(window, 0, std::array{1, 2, 3})) {
        if (std::isnan(value) || int(value) % 257 == 0) continue;
        if (value >= 16384) return DepthEvidence::full;
        evidence = DepthEvidence::dark;
      }
    }
    return evidence;
  }

 private:
  void add_bands(int page) {
    GDALDatasetH dataset = pages_.emplace_back(open_dataset(path_, GDAL_OF_RASTER, page)).get();
    for (int number = 1; number <= GDAL(GDALGetRasterCount)(dataset); ++number) {
      GDALRasterBandH band = GDAL(GDALGetRasterBand)(dataset, number);
      if (GDAL(GDALDataTypeIsComplex)(GDAL(GDALGetRasterDataType)(band))) {
        refuse("it holds complex values. Save their amplitude");
      }
      if (!bands_.empty() && size_of_band(band) != size_of_band(bands_[0])) {
        refuse("its pages differ in size. Save them as separate images");
      }
      if (GDAL(GDALGetRasterColorInterpretation)(band) == GCI_AlphaBand && number > 1) {
        alpha_ = band;
      } else {
        bands_.push_back(band);
      }
    }
  }

  /// Decides whether the bands are grey or colour with a known white.
  void describe_values() {
    const GDALDataType type = GDAL(GDALGetRasterDataType)(bands_[0]);
    const auto structure = [&](const char* key) {
      const char* text = GDAL(GDALGetMetadataItem)(bands_[0], key, "IMAGE_STRUCTURE");
      return std::string_view(text != nullptr ? text : "");
    };
    const bool same_type = std::ranges::all_of(
        bands_, [&](GDALRasterBandH band) { return GDAL(GDALGetRasterDataType)(band) == type; });
    const bool red_first = GDAL(GDALGetRasterColorInterpretation)(bands_[0]) == GCI_RedBand;
    signed_bytes_ = structure("PIXELTYPE") == "SIGNEDBYTE";
    header_.measured = (type != GDT_Byte && type != GDT_UInt16) || !same_type || signed_bytes_ ||
                       !(bands_.size() == 1 || (bands_.size() == 3 && red_first));
    if (header_.measured) return;
    if (bands_.size() == 1) palette_ = GDAL(GDALGetRasterColorTable)(bands_[0]);
    const double bits = described_number(structure("NBITS"), "", type == GDT_Byte ? 8 : 16);
    white_ = palette_ ? 255 : (1 << int(std::clamp(bits, 1.0, 16.0))) - 1;
    header_.sixteen_bit = white_ == 65535;
  }

  void describe_blocks(const ImageFile& file) {
    for (int level = 1; level <= GDAL(GDALGetOverviewCount)(bands_[0]); ++level) {
      const Size size = size_of_band(at_level(bands_[0], level));
      if (size.width >= header_.size(header_.levels - 1).width) break;
      header_.add_level(size);
    }
    header_.windowed =
        (file.tiff && file.tiff->kind == ImageKind::slide) ||
        header_.size().pixels() * std::max<size_t>(bands_.size(), 3) > most_values_whole;
    header_.transparent = !header_.windowed && !header_.measured;
    header_.revised = file.tiff && file.tiff->has_no_data;
    const Size block = block_size(bands_[0]);
    // A VRT's blocks are not those of its sources, which may well be strips.
    header_.striped = block.width >= header_.width || file.start.contains("<VRTDataset");
    // The cache must hold the blocks under a row of tiles, as far as one task reads along it.
    const size_t across =
        header_.striped ? header_.width : std::min(header_.width, window_side + 2 * block.width);
    const size_t down = std::min<int64_t>(header_.height, int64_t{2} * block.height + 512);
    const size_t value_bytes =
        GDAL(GDALGetDataTypeSizeBytes)(GDAL(GDALGetRasterDataType)(bands_[0]));
    header_.cache_bytes =
        std::min(across * down * (bands_.size() * value_bytes + 1), size_t{512} << 20);
  }

  void read_band(GDALRasterBandH band, const Rectangle& window, void* values,
                 GDALDataType type) const {
    clear_gdal_error();
    check_gdal(GDAL(GDALRasterIO)(band, GF_Read, window.x, window.y, window.width, window.height,
                                  values, window.width, window.height, type, 0, 0) == CE_None,
               path_);
    // Before version 3.7, GDAL passes signed bytes off as unsigned.
    if (!signed_bytes_ || type != GDT_Float32) return;
    for (float& value : std::span(static_cast<float*>(values), window.size().pixels())) {
      value = value > 127 ? value - 256 : value;
    }
  }

  /// Zero for each pixel that the file's alpha, its own mask or a missing block puts outside.
  std::vector<uint8_t> read_validity(const Rectangle& window, int level) const {
    std::vector<uint8_t> inside(window.size().pixels(), 255);
    GDALRasterBandH first = at_level(bands_[0], level);
    if (alpha_) {
      read_band(at_level(alpha_, level), window, inside.data(), GDT_Byte);
    } else if (GDAL(GDALGetMaskFlags)(first) == GMF_PER_DATASET) {
      read_band(GDAL(GDALGetMaskBand)(first), window, inside.data(), GDT_Byte);
    }
    const Size block = block_size(first);
    const auto next = [](int at, int step, int end) {
      return std::min((at / step + 1) * step, end);
    };
    for (int y = window.y, bottom = 0; is_tiff_ && y < window.y + window.height; y = bottom) {
      bottom = next(y, block.height, window.y + window.height);
      for (int x = window.x, right = 0; x < window.x + window.width; x = right) {
        right = next(x, block.width, window.x + window.width);
        const auto is_missing = [&](GDALRasterBandH band) {
          return GDAL(GDALGetDataCoverageStatus)(at_level(band, level), x, y, right - x, bottom - y,
                                                 0, nullptr) == GDAL_DATA_COVERAGE_STATUS_EMPTY;
        };
        if (!std::ranges::all_of(bands_, is_missing)) continue;
        for (int row = y - window.y; row < bottom - window.y; ++row) {
          std::fill_n(&inside[size_t(row) * window.width + x - window.x], right - x, 0);
        }
      }
    }
    return inside;
  }

  /// Replaces three planes of indices by red, green and blue.
  void look_up_colours(std::span<float> planes) const {
    const size_t count = planes.size() / 3;
    for (size_t pixel = 0; pixel < count; ++pixel) {
      if (std::isnan(planes[pixel])) continue;
      const GDALColorEntry* colour = GDAL(GDALGetColorEntry)(palette_, int(planes[pixel]));
      if (colour == nullptr) refuse("it is damaged: a pixel is not in its palette");
      planes[pixel] = colour->c4 == 0 ? NAN : float(colour->c1);
      planes[count + pixel] = colour->c2;
      planes[2 * count + pixel] = colour->c3;
    }
  }

  fs::path path_;
  bool is_tiff_;
  CacheShare cache_;
  std::vector<GdalDataset> pages_;
  std::vector<GDALRasterBandH> bands_;
  GDALRasterBandH alpha_ = nullptr;
  GDALColorTableH palette_ = nullptr;
  int white_ = 255;
  bool signed_bytes_ = false;
  ImageHeader header_;
  Fingerprint content_;
};

#endif

}  // namespace

#ifdef CHROMATEX_GDAL

std::unique_ptr<ImageSource> open_scene(const ImageFile& file) {
  // The reader of pictures could take these too, but only whole and at the finest level.
  const auto& tiff = file.tiff;
  const bool gains = tiff && tiff->is_plain && tiff->pages.planes == 1 &&
                     (tiff->is_slide_like ||
                      (tiff->kind == ImageKind::scene &&
                       (tiff->pages.pyramid || 3 * tiff->size.pixels() > most_values_whole)));
  return gains || needs_gdal(file) ? std::make_unique<Scene>(file) : nullptr;
}

std::optional<Georeference> read_georeference(const fs::path& path) {
  return georeference_of(open_dataset(path).get());
}

#else

std::unique_ptr<ImageSource> open_scene(const ImageFile& file) {
  if (needs_gdal(file)) fail_without_gdal(file.path);
  return nullptr;
}

std::optional<Georeference> read_georeference(const fs::path& path) { fail_without_gdal(path); }

#endif

}  // namespace chromatex
