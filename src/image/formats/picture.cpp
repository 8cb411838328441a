#include <algorithm>

#include "core/limits.hpp"
#include "image/decode.hpp"
#include "image/formats/raster.hpp"
#include "image/formats/readers.hpp"
#include "image/pixel_array.hpp"

namespace chromatex {
namespace {

/// A file in one of the formats that are decoded whole.
class Picture final : public ImageSource {
 public:
  explicit Picture(const ImageFile& file)
      : path_(file.path), bytes_(read_image_file(file.file)), header_(read_header(bytes_)) {
    if (!file.tiff) return;
    header_.kind = file.tiff->kind;
    header_.mpp = file.tiff->mpp;
  }

  explicit Picture(std::string bytes) : bytes_(std::move(bytes)), header_(read_header(bytes_)) {}

  const ImageHeader& header() const override { return header_; }
  Fingerprint content() const override {
    return Fingerprint::of_bytes(bytes_.data(), bytes_.size());
  }

  Image read(const Rectangle& window, int /*level*/, int bit_depth) override {
    Image image = decode(bytes_, bit_depth);
    if (window == header_.bounds()) return image;
    return Image(image.view().part(window));
  }

  std::vector<float> read_values(const Rectangle& window, int level,
                                 std::span<const int> bands) override {
    if (!header_.sixteen_bit) return ImageSource::read_values(window, level, bands);
    std::vector<float> whole = decode_values(bytes_, bands), values;
    if (window == header_.bounds()) return whole;
    for (size_t plane = 0; plane < bands.size(); ++plane) {
      for (int y = window.y; y < window.y + window.height; ++y) {
        const size_t first = (plane * header_.height + y) * header_.width + window.x;
        values.append_range(std::span(whole).subspan(first, window.width));
      }
    }
    return values;
  }

  DepthEvidence depth_evidence() override { return chromatex::depth_evidence(bytes_); }

  std::optional<Georeference> georeference() const override {
    if (header_.kind != ImageKind::scene || header_.orientation != 1) return std::nullopt;
    return read_georeference(path_);
  }

 private:
  fs::path path_;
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

std::string read_image_file(const File& file) {
  constexpr size_t start_size = size_t{1} << 20;
  const size_t size = file.size();
  if (size > 16 * start_size) check_before_reading(file, start_size);
  std::string bytes;
  resize_large(bytes, size);
  file.read(0, bytes.data(), size);
  return bytes;
}

std::unique_ptr<ImageSource> open_picture(const ImageFile& file) {
  return std::make_unique<Picture>(file);
}

std::unique_ptr<ImageSource> open_array(const PixelArray& array) {
  return std::make_unique<Picture>(as_pnm(array));
}

}  // namespace chromatex
