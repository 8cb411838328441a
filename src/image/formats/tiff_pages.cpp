#include "image/formats/tiff_pages.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <format>

#include "core/error.hpp"

namespace chromatex {
namespace {

struct TiffPage {
  uint32_t width;
  uint32_t height;
  bool tiled;
  bool reduced;
  bool mask;
  bool label;

  /// Pages that are not the image itself have no area.
  double area() const { return reduced || mask || label ? 0 : double(width) * height; }
};

size_t described_count(std::string_view description, std::string_view key) {
  return size_t(std::clamp(described_number(description, key), 1.0, 1e9));
}

/// ImageJ, tifffile, MetaMorph and SGI can each put a whole stack behind one directory.
size_t planes_of_page(const TiffHandle& tiff) {
  constexpr uint32_t metamorph_planes = 33629;
  const std::string_view description = tiff.text(TIFFTAG_IMAGEDESCRIPTION);
  if (description.starts_with("ImageJ=")) return described_count(description, "\nimages=");
  if (description.contains("\"truncated\": true")) {
    return std::max<size_t>(2, described_count(description, "\"shape\": ["));
  }
  uint32_t planes = tiff.tag<uint32_t>(TIFFTAG_IMAGEDEPTH);
  if (void* values = nullptr; TIFFFindField(tiff.get(), metamorph_planes, TIFF_ANY)) {
    TIFFGetField(tiff.get(), metamorph_planes, &planes, &values);
  }
  return planes;
}

}  // namespace

double described_number(std::string_view description, std::string_view key, double otherwise) {
  double number = otherwise;
  if (const size_t at = description.find(key); at != std::string_view::npos) {
    const std::string_view rest = description.substr(at + key.size());
    std::from_chars(rest.data(), rest.data() + rest.size(), number);
  }
  return std::isfinite(number) ? number : otherwise;
}

TiffPages find_pages(const TiffHandle& tiff) {
  std::vector<TiffPage> pages;
  while (true) {
    const auto type = tiff.tag<uint32_t>(TIFFTAG_SUBFILETYPE);
    const std::string_view description = tiff.text(TIFFTAG_IMAGEDESCRIPTION);
    const auto is = [&](std::string_view word) {
      return description.starts_with(word) || description.contains(std::format("\n{} ", word));
    };
    pages.push_back({tiff.tag<uint32_t>(TIFFTAG_IMAGEWIDTH),
                     tiff.tag<uint32_t>(TIFFTAG_IMAGELENGTH), TIFFIsTiled(tiff.get()) != 0,
                     (type & FILETYPE_REDUCEDIMAGE) != 0,
                     (type & FILETYPE_MASK) != 0 && !pages.empty(),
                     !pages.empty() && (is("label") || is("Label") || is("macro") || is("Macro"))});
    if (TIFFLastDirectory(tiff.get())) break;
    tiff.check(TIFFReadDirectory(tiff.get()));
  }
  const TiffPage largest = std::ranges::max(pages, {}, &TiffPage::area);
  if (largest.area() == 0) {
    refuse("it starts with a preview, as camera raw files do. Export it as PNG");
  }
  // Many writers do not mark thumbnails and pyramid levels, but those are much smaller.
  TiffPages roles;
  for (int number = 0; number < std::ssize(pages); ++number) {
    const TiffPage& page = pages[number];
    if (2 * page.area() > largest.area()) roles.images.push_back(number);
    roles.pyramid |= page.tiled && !page.mask && !page.label && page.width < largest.width;
    if (page.mask && page.width == largest.width && page.height == largest.height) {
      roles.mask = number;
    }
  }
  if (pages.size() > 1) tiff.check(TIFFSetDirectory(tiff.get(), roles.images[0]));
  roles.planes = std::max(roles.images.size(), planes_of_page(tiff));
  return roles;
}

}  // namespace chromatex
