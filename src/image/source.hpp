#pragma once

#include <memory>
#include <string>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/fingerprint.hpp"
#include "image/image.hpp"

namespace chromatex {

/// What an image file says of itself, with no pixel decoded.
struct ImageHeader {
  int width = 0;  // of the finest level, once it is upright
  int height = 0;
  int bands = 3;
  int levels = 1;       // of its pyramid
  double mpp = 0;       // micrometres a pixel at the finest level; 0 if it is not known
  int orientation = 1;  // the tag that turns it upright, as in TIFF and Exif
  bool sixteen_bit = false;
  bool transparent = false;  // the file itself may put pixels outside the mask
  bool revised = false;      // version 0.1.0 decoded it differently, so its stored rows are stale

  Rectangle bounds() const { return {0, 0, width, height}; }
};

/// What the values of a 16-bit image say about its true depth.
enum class DepthEvidence {
  none,  // it has 8 bits, or only multiples of 257
  dark,  // all values are under 16384: the picture is dark, or uses fewer bits
  full,
};

/// How stored values become 8-bit RGB.
struct Conversion {
  int bit_depth = 0;  // the bits that 16-bit files use; 0 means 16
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
  /// The pixels and the mask of a window, which lies inside the image.
  virtual Image read(const Rectangle& window, const Conversion& conversion) = 0;
  virtual DepthEvidence depth_evidence() const { return DepthEvidence::none; }
};

/// Opens a file with the reader that its content calls for.
std::unique_ptr<ImageSource> open_image(const fs::path& path);

/// The refusal of an image that is past a stated limit.
struct TooLarge : Error {
  explicit TooLarge(const std::string& message) : Error(Status::bad_input, message) {}
};

/// The bytes of a file that is decoded whole. Its format and size are checked before it is read.
std::string read_image_file(const fs::path& path);

}  // namespace chromatex
