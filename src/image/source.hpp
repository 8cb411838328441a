#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/fingerprint.hpp"
#include "image/image.hpp"

namespace chromatex {

/// Windows that are read in turn stay within a square of this many pixels a side, or within a band
/// of rows of a striped file, so that a small cache lets each block be decoded about once.
constexpr int window_side = 4096;

enum class ImageKind : uint8_t { picture, slide, scene };

/// What an image file says of itself, with no pixel decoded.
struct ImageHeader {
  static constexpr int most_levels = 9;

  int width = 0;  // of the finest level, once it is upright
  int height = 0;
  int bands = 3;        // not counting alpha
  int orientation = 1;  // the tag that turns it upright, as in TIFF and Exif
  bool sixteen_bit = false;
  bool transparent = false;  // the file itself may put pixels outside the mask
  bool revised = false;      // version 0.1.0 decoded it differently, so its stored rows are stale
  ImageKind kind = ImageKind::picture;
  bool measured = false;       // its bands are not grey or colour, or have no known range
  bool windowed = false;       // it is read a window at a time, and never whole
  bool striped = false;        // its blocks span its width, so windows are best read in rows
  bool several_files = false;  // it refers to other files, as a VRT does
  double mpp = 0;              // micrometres a pixel at the finest level; 0 if it is not known
  uint64_t cache_bytes = 0;    // the memory that a reader of windows needs
  /// If content() hashes only a sample of the files, a hash of their names, sizes and times.
  uint64_t edition = 0;
  int levels = 1;
  std::array<Size, most_levels - 1> coarser{};  // the sizes of levels 1, 2, ...

  Rectangle bounds() const { return {0, 0, width, height}; }
  Size size(int level = 0) const { return level == 0 ? Size{width, height} : coarser[level - 1]; }
  /// Levels past the most that fit are ignored.
  void add_level(Size level) {
    if (levels < most_levels) coarser[levels++ - 1] = level;
  }
};

/// Where a scene lies on the ground.
struct Georeference {
  /// GDAL's affine transform. The corner of finest-level pixel (x, y) lies at
  /// (t[0] + x t[1] + y t[2], t[3] + x t[4] + y t[5]).
  std::array<double, 6> transform{};
  std::string wkt;  // the coordinate system; empty if it is not known
};

/// What the values of a 16-bit image say about its true depth.
enum class DepthEvidence {
  none,  // it has 8 bits, or only multiples of 257
  dark,  // all values are under 16384: the picture is dark, or uses fewer bits
  full,
};

/// An open image file of any format, for one thread at a time.
///
/// For a bad image, its functions throw an Error with Status::bad_input whose message is only the
/// cause; the caller adds the path. An error of the system has Status::failed.
class ImageSource {
 public:
  virtual ~ImageSource() = default;

  virtual const ImageHeader& header() const = 0;
  /// A hash of the file's content.
  virtual Fingerprint content() const = 0;
  /// The grey or colour pixels, and the mask, of a window that lies inside a level. `bit_depth` is
  /// the number of bits that a 16-bit file uses; 0 means 16.
  virtual Image read(const Rectangle& window, int level, int bit_depth) = 0;
  /// The stored values of a window, as one plane after another for `bands`, which count from 1.
  /// A pixel without data is NaN. By default they are the bytes that read() gives.
  virtual std::vector<float> read_values(const Rectangle& window, int level,
                                         std::span<const int> bands);
  virtual DepthEvidence depth_evidence() { return DepthEvidence::none; }
  virtual std::optional<Georeference> georeference() const { return std::nullopt; }
};

/// Opens a file with the reader that its content calls for.
std::unique_ptr<ImageSource> open_image(const fs::path& path);

/// The refusal of an image that is past a stated limit.
struct TooLarge : Error {
  explicit TooLarge(const std::string& message) : Error(Status::bad_input, message) {}
};

/// The bytes of a file that is decoded whole. Its format and size are checked before it is read.
std::string read_image_file(const File& file);

}  // namespace chromatex
