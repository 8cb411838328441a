// Whole slides, through OpenSlide.
#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdlib>

#include "core/text.hpp"
#include "image/formats/readers.hpp"

#ifdef CHROMATEX_OPENSLIDE
#include <openslide.h>
#define OPENSLIDE(name) CHROMATEX_LIBRARY_FUNCTION(CHROMATEX_OPENSLIDE, name)
#endif

namespace chromatex {
namespace {

/// Several slide formats cannot be told by their first bytes: an .mrxs file is a small JPEG.
bool has_slide_extension(const fs::path& path) {
  constexpr std::array<std::string_view, 10> extensions{
      ".svs", ".ndpi", ".scn", ".mrxs", ".vms", ".vmu", ".bif", ".svslide", ".czi", ".dcm"};
  return std::ranges::contains(extensions, lower_case(path.extension().string()));
}

#ifdef CHROMATEX_OPENSLIDE

/// The slide's own file, and those that hold its pixels in the formats with several.
std::vector<fs::path> files_of_slide(const fs::path& path, std::string_view vendor) {
  const std::string extension = lower_case(path.extension().string());
  const bool beside = extension == ".vms" || extension == ".vmu";
  std::vector<fs::path> files;
  if (vendor == "mirax" || beside) {
    const std::string index = beside ? read_file(path) : "";
    const fs::path whole = fs::absolute(path);
    for (const auto& entry :
         fs::directory_iterator(whole.parent_path() / (beside ? "" : whole.stem()))) {
      const bool used = !beside || index.contains(entry.path().filename().native());
      if (used && entry.is_regular_file()) files.push_back(entry.path());
    }
  }
  std::ranges::sort(files);
  files.insert(files.begin(), path);
  return files;
}

class Slide final : public ImageSource {
 public:
  Slide(const ImageFile& file, std::string_view vendor)
      : path_(file.path), slide_(nullptr, OPENSLIDE(openslide_close)) {
    open();
    for (int level = 0; level < OPENSLIDE(openslide_get_level_count)(slide_.get()); ++level) {
      int64_t width = 0, height = 0;
      OPENSLIDE(openslide_get_level_dimensions)(slide_.get(), level, &width, &height);
      check_side_limit(width, height);
      if (level == 0) header_ = {.width = int(width), .height = int(height)};
      if (level > 0) header_.add_level({int(width), int(height)});
    }
    header_.kind = vendor == "generic-tiff" && file.tiff ? file.tiff->kind : ImageKind::slide;
    header_.windowed = true;
    header_.cache_bytes = size_t{48} << 20;  // OpenSlide keeps 32 MB of decoded blocks.
    // OpenSlide 4 takes a generic TIFF's resolution at its word, even if it is a screen's 72 dpi.
    const char* mpp =
        OPENSLIDE(openslide_get_property_value)(slide_.get(), OPENSLIDE_PROPERTY_NAME_MPP_X);
    if (mpp != nullptr && vendor != "generic-tiff") header_.mpp = described_number(mpp, "", 0);
    if (header_.mpp <= 0) header_.mpp = file.tiff ? file.tiff->mpp : 0;
    content_ = hash_files(files_of_slide(path_, vendor), header_);
  }

  const ImageHeader& header() const override { return header_; }
  Fingerprint content() const override { return content_; }

  Image read(const Rectangle& window, int level, int /*bit_depth*/) override {
    if (!slide_) open();
    // OpenSlide takes the corner in pixels of the finest level.
    const double factor = OPENSLIDE(openslide_get_level_downsample)(slide_.get(), level);
    const size_t count = window.size().pixels();
    const auto pixels = std::make_unique_for_overwrite<uint32_t[]>(count);
    errno = 0;
    OPENSLIDE(openslide_read_region)(slide_.get(), pixels.get(), std::llround(window.x * factor),
                                     std::llround(window.y * factor), level, window.width,
                                     window.height);
    check();
    Image image(window.width, window.height);
    uint8_t* const rgb = image.rgb.data();
    uint32_t common_bits = ~0U;
    for (size_t k = 0; k < count; ++k) {
      common_bits &= pixels[k];
      for (int c = 0; c < 3; ++c) rgb[3 * k + c] = pixels[k] >> (16 - 8 * c);
    }
    // Colours come multiplied by alpha. Areas that were never scanned are transparent.
    for (size_t k = 0; common_bits >> 24 != 255 && k < count; ++k) {
      const uint32_t alpha = pixels[k] >> 24;
      if (alpha == 0) image.leave_out(k);
      for (int c = 0; alpha != 0 && c < 3; ++c) rgb[3 * k + c] = 255 * rgb[3 * k + c] / alpha;
    }
    return image;
  }

 private:
  void open() {
    errno = 0;
    slide_.reset(OPENSLIDE(openslide_open)(path_.c_str()));
    if (!slide_) report_read_failure(path_, "OpenSlide does not know its format");
    check();
  }

  /// After an error the handle is useless, so it is closed.
  void check() {
    const char* error = OPENSLIDE(openslide_get_error)(slide_.get());
    if (error == nullptr) return;
    const auto closing = std::move(slide_);
    report_read_failure(path_, error);
  }

  fs::path path_;
  std::unique_ptr<openslide_t, void (*)(openslide_t*)> slide_;
  ImageHeader header_;
  Fingerprint content_;
};

#endif

}  // namespace

std::unique_ptr<ImageSource> open_slide(const ImageFile& file) {
  const bool named = has_slide_extension(file.path);
  if (!named && !(file.tiff && file.tiff->is_slide_like)) return nullptr;
#ifdef CHROMATEX_OPENSLIDE
  const char* vendor = OPENSLIDE(openslide_detect_vendor)(file.path.c_str());
  if (vendor == nullptr) {
    if (lower_case(file.path.extension().string()) != ".mrxs") return nullptr;
    refuse("its folder {}, with Slidedat.ini, is missing", file.path.stem().string());
  }
  // In a TIFF of no vendor, OpenSlide finds only the levels that are pages marked as reduced.
  const bool generic = vendor == std::string_view("generic-tiff");
  if (generic && !(file.tiff && file.tiff->is_slide_like && file.tiff->pages.planes == 1 &&
                   file.tiff->pages.pyramid && file.tiff->pages.images[0] == 0)) {
    return nullptr;
  }
#ifdef CHROMATEX_GDAL
  // OpenSlide leaves other tiles than JPEG to libtiff's RGBA reader. Some releases of that refuse
  // sound tiles, and give wrong pixels for a level that is smaller than a tile.
  if (generic && !file.tiff->is_jpeg) return nullptr;
#endif
  return std::make_unique<Slide>(file, vendor);
#else
  if (!named || file.start.find("DICM") == 128) return nullptr;
  fail("{} is a slide, and this chromatex was built without OpenSlide. Install it, and build again",
       file.path.string());
#endif
}

}  // namespace chromatex
