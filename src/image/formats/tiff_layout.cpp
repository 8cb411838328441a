#include <algorithm>
#include <climits>
#include <cmath>

#include "core/limits.hpp"
#include "image/decode.hpp"
#include "image/formats/readers.hpp"

namespace chromatex {
namespace {

/// Whether the page has a tag that libtiff knows only from the file, or from GDAL.
bool has_private_tag(const TiffHandle& tiff, uint32_t name) {
  for (int k = 0; k < TIFFGetTagListCount(tiff.get()); ++k) {
    if (TIFFGetTagListEntry(tiff.get(), k) == name) return true;
  }
  return false;
}

/// Micrometres a pixel, from an Aperio, OME or ImageJ description or the resolution tags; or 0.
double stated_mpp(const TiffHandle& tiff) {
  const std::string_view description = tiff.text(TIFFTAG_IMAGEDESCRIPTION);
  if (description.starts_with("Aperio")) return described_number(description, "|MPP = ", 0);
  if (const double size = described_number(description, " PhysicalSizeX=\"", 0); size > 0) {
    const auto in = [&](const char* unit) {
      return description.contains(std::format("PhysicalSizeXUnit=\"{}\"", unit));
    };
    return size * (in("nm") ? 1e-3 : in("mm") ? 1e3 : in("cm") ? 1e4 : 1);
  }
  const double resolution = tiff.tag<float>(TIFFTAG_XRESOLUTION);
  if (!(resolution > 0)) return 0;
  for (const char* unit : {"\nunit=micron", "\nunit=um", "\nunit=\\u00B5m"}) {
    if (description.contains(unit)) return 1 / resolution;
  }
  const auto unit = tiff.tag<uint16_t>(TIFFTAG_RESOLUTIONUNIT);
  const double mpp = (unit == RESUNIT_CENTIMETER ? 1e4
                      : unit == RESUNIT_INCH     ? 25400
                                                 : 0) /
                     resolution;
  // Writers fill in the resolution of a screen or a printer, which says nothing of the specimen.
  return mpp < 20 ? mpp : 0;
}

/// The values of such a tag. Once GDAL has declared it to libtiff, its count has another type.
template <class Value>
std::span<const Value> private_values(const TiffHandle& tiff, uint32_t name, TIFFDataType type) {
  const TIFFField* field = TIFFFindField(tiff.get(), name, type);
  if (field == nullptr || !TIFFFieldPassCount(field)) return {};
  const auto read = [&](auto count) {
    const Value* values = nullptr;
    TIFFGetField(tiff.get(), name, &count, &values);
    return std::span(values, values != nullptr ? count : 0);
  };
  return TIFFFieldReadCount(field) == TIFF_VARIABLE2 ? read(uint32_t{0}) : read(uint16_t{0});
}

/// Micrometres a pixel on the ground, from a GeoTIFF's tags; 0 unless it is projected.
double projected_mpp(const TiffHandle& tiff) {
  constexpr uint32_t pixel_scale = 33550, transformation = 34264, key_directory = 34735;
  constexpr int model_type = 1024, projected = 1, linear_unit = 3076, metre = 9001, foot = 9002,
                survey_foot = 9003;
  const auto keys = private_values<uint16_t>(tiff, key_directory, TIFF_SHORT);
  const auto key = [&](int name, int otherwise) {
    for (size_t k = 4; k + 3 < keys.size(); k += 4)
      otherwise = keys[k] == name ? keys[k + 3] : otherwise;
    return otherwise;
  };
  const int unit = key(linear_unit, metre);
  if (key(model_type, 0) != projected || unit < metre || unit > survey_foot) return 0;
  const auto scale = private_values<double>(tiff, pixel_scale, TIFF_DOUBLE);
  const auto matrix = private_values<double>(tiff, transformation, TIFF_DOUBLE);
  const double side = !scale.empty()      ? scale[0]
                      : matrix.size() > 4 ? std::hypot(matrix[0], matrix[4])
                                          : 0;
  return side > 1e-6 && side < 1e6 ? side * (unit >= foot ? 304'800 : 1e6) : 0;
}

/// Whether a stack's description gives it slices or frames, which are not bands.
bool has_depth_or_time(std::string_view description) {
  return std::ranges::any_of(
      std::array{"\nslices=", "\nframes=", " SizeZ=\"", " SizeT=\""},
      [&](const char* key) { return described_number(description, key) > 1; });
}

/// OpenCV writes alpha as an unmarked last band. Only the values tell it from infrared.
bool decodes_as_picture(const File& file) {
  try {
    decode(read_image_file(file));
  } catch (const Error& error) {
    if (error.status() != Status::bad_input) throw;
    return !std::string_view(error.what()).contains("bands");
  }
  return true;
}

}  // namespace

TiffLayout read_tiff_layout(const File& file) {
  constexpr uint32_t tie_points = 33922, transformation = 34264;
  const TiffHandle tiff(file);
  TiffLayout layout;
  layout.pages = find_pages(tiff);
  const auto side = [&](uint32_t name) {
    return int(std::min<uint32_t>(tiff.tag<uint32_t>(name), INT_MAX));
  };
  layout.size = {side(TIFFTAG_IMAGEWIDTH), side(TIFFTAG_IMAGELENGTH)};
  const std::string_view description = tiff.text(TIFFTAG_IMAGEDESCRIPTION);
  const int bits = tiff.tag<uint16_t>(TIFFTAG_BITSPERSAMPLE);
  const int samples = tiff.tag<uint16_t>(TIFFTAG_SAMPLESPERPIXEL);
  const int format = tiff.tag<uint16_t>(TIFFTAG_SAMPLEFORMAT);
  const int photometric = tiff.tag<uint16_t>(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
  const bool colour = photometric == PHOTOMETRIC_RGB || photometric == PHOTOMETRIC_YCBCR;
  const int colours = photometric == PHOTOMETRIC_SEPARATED        ? 4
                      : colour || photometric > PHOTOMETRIC_YCBCR ? 3
                                                                  : 1;
  const bool geo = has_private_tag(tiff, tie_points) || has_private_tag(tiff, transformation);
  const bool huge = layout.size.pixels() > limits::pixels;

  layout.is_picture = (format == SAMPLEFORMAT_UINT || format == SAMPLEFORMAT_VOID) && bits <= 16 &&
                      samples <= colours + 1;
  uint16_t extras = 0;
  uint16_t* kinds = nullptr;
  TIFFGetField(tiff.get(), TIFFTAG_EXTRASAMPLES, &extras, &kinds);
  if (layout.is_picture && samples > colours &&
      (extras == 0 || kinds[0] == EXTRASAMPLE_UNSPECIFIED)) {
    layout.is_picture = !geo && !huge && decodes_as_picture(file);
  }
  layout.is_plain = layout.is_picture && (bits == 8 || bits == 16) &&
                    (colour || photometric == PHOTOMETRIC_MINISBLACK) &&
                    tiff.tag<uint16_t>(TIFFTAG_ORIENTATION) == ORIENTATION_TOPLEFT;
  layout.has_channel_pages = samples == 1 && layout.pages.planes > 1 &&
                             layout.pages.planes == layout.pages.images.size() &&
                             !has_depth_or_time(description);

  layout.is_jpeg = tiff.tag<uint16_t>(TIFFTAG_COMPRESSION) == COMPRESSION_JPEG;
  layout.has_no_data = !tiff.text(TIFFTAG_GDAL_NODATA).empty();

  uint16_t sub_levels = 0;
  uint64_t* offsets = nullptr;
  TIFFGetField(tiff.get(), TIFFTAG_SUBIFD, &sub_levels, &offsets);
  const bool scanned = description.starts_with("Aperio");
  layout.is_slide_like = layout.is_plain && colour && bits == 8 && !geo && !layout.pages.mask &&
                         TIFFIsTiled(tiff.get()) && !layout.has_no_data &&
                         (scanned || layout.pages.pyramid || sub_levels > 0 || huge);
  const bool large = std::max(layout.size.width, layout.size.height) >= 1024;
  if (layout.is_slide_like && (scanned || large)) layout.kind = ImageKind::slide;
  if (geo) layout.kind = ImageKind::scene;
  layout.mpp = geo ? projected_mpp(tiff) : stated_mpp(tiff);
  return layout;
}

}  // namespace chromatex
