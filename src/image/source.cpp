#include "image/source.hpp"

#include <algorithm>

#include "core/limits.hpp"
#include "image/decode.hpp"
#include "image/formats/raster.hpp"
#include "image/formats/tiff_pages.hpp"

namespace chromatex {
namespace {

/// A file in one of the formats that are decoded whole.
class Picture final : public ImageSource {
 public:
  explicit Picture(const fs::path& path)
      : bytes_(read_image_file(path)), header_(read_header(bytes_)) {}

  const ImageHeader& header() const override { return header_; }
  Fingerprint content() const override {
    return Fingerprint::of_bytes(bytes_.data(), bytes_.size());
  }
  Image read(const Rectangle& window, const Conversion& conversion) override {
    Image image = decode(bytes_, conversion.bit_depth);
    if (window == header_.bounds()) return image;
    return Image(image.view().part(window));
  }
  DepthEvidence depth_evidence() const override { return chromatex::depth_evidence(bytes_); }

 private:
  std::string bytes_;
  ImageHeader header_;
};

/// Refuses a large file for what its start, or a TIFF's directories, already show.
void check_before_reading(const File& file, size_t start_size) {
  std::string start(start_size, '\0');
  file.read(0, start.data(), start.size());
  const Reader read = reader_for(start);
  if (read == read_tiff) {
    const TiffHandle tiff(file);
    find_pages(tiff);
    Raster raster;
    raster.width = tiff.tag<uint32_t>(TIFFTAG_IMAGEWIDTH);
    raster.height = tiff.tag<uint32_t>(TIFFTAG_IMAGELENGTH);
    check_pixel_limit(raster);
  }
  try {
    if (PixelSink header; read != read_tiff) read(start, header);
  } catch (const TooLarge&) {
    throw;
  } catch (const Error&) {
    // Ignored: the start alone looks truncated, and the whole file will be judged.
  }
  if (file.size() <= limits::image_bytes) return;
  refuse("the file has {} bytes, more than the limit of {}", file.size(), limits::image_bytes);
}

}  // namespace

std::string read_image_file(const fs::path& path) {
  constexpr size_t start_size = size_t{1} << 20;
  const File file(path, File::Mode::read);
  const size_t size = file.size();
  if (size > 16 * start_size) check_before_reading(file, start_size);
  std::string bytes;
  resize_large(bytes, size);
  file.read(0, bytes.data(), size);
  return bytes;
}

std::unique_ptr<ImageSource> open_image(const fs::path& path) {
  return std::make_unique<Picture>(path);
}

}  // namespace chromatex
