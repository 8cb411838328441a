#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "image/formats/tiff_pages.hpp"
#include "image/source.hpp"

// The readers behind open_image(), and what the readers of slides and scenes share.
namespace chromatex {

/// What a TIFF's tags say about the reader that it needs.
struct TiffLayout {
  Size size;
  TiffPages pages;
  ImageKind kind = ImageKind::picture;
  double mpp = 0;
  bool is_picture = false;     // the reader of pictures takes it, if it is within the pixel limit
  bool is_plain = false;       // upright grey or RGB, of 8 or 16 bits
  bool is_slide_like = false;  // tiled 8-bit colour, with a pyramid or a scanner's mark
  bool is_jpeg = false;
  bool has_no_data = false;
  bool has_channel_pages = false;
};

/// An open file whose reader is not yet known.
struct ImageFile {
  explicit ImageFile(const fs::path& name);

  fs::path path;
  File file;
  std::string start;               // its first kilobyte
  std::optional<TiffLayout> tiff;  // unset if it is no TIFF, or libtiff cannot open it
};

TiffLayout read_tiff_layout(const File& file);

/// Each of these returns null for a file that is not its own. The last takes any file.
std::unique_ptr<ImageSource> open_slide(const ImageFile& file);
std::unique_ptr<ImageSource> open_scene(const ImageFile& file);
std::unique_ptr<ImageSource> open_picture(const ImageFile& file);

/// Reads it with GDAL.
std::optional<Georeference> read_georeference(const fs::path& path);

/// The content hash of an image that consists of `files`. Small files are hashed whole. Large ones
/// are only sampled, and then set the header's `edition`, so that no change goes unseen.
Fingerprint hash_files(std::span<const fs::path> files, ImageHeader& header);

/// Refuses a slide or scene that is past the limit.
void check_side_limit(int64_t width, int64_t height);

/// Reports a library's failure to read. It is a bad image, unless errno, which the caller cleared
/// before, shows an error of the system.
[[noreturn]] void report_read_failure(const fs::path& path, std::string_view cause);

/// A function of a shared library, which is loaded at the first call. Slide and scene libraries
/// bring over a hundred others, which would slow the start of every run if they were linked.
void* library_function(const char* library, const char* name);

#define CHROMATEX_LIBRARY_FUNCTION(library, name)                              \
  ([] {                                                                        \
    static auto* const function =                                              \
        reinterpret_cast<decltype(&(name))>(library_function(library, #name)); \
    return function;                                                           \
  }())

}  // namespace chromatex
