#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "image/pixel_array.hpp"
#include "image/preparation.hpp"

namespace chromatex {

/// An image file with its mask, masked and scaled as a Preparation says. It serves one thread at a
/// time. Errors are those of ImageSource; one that lies in the mask names the mask's file.
class PreparedImage {
 public:
  /// `mask` may be empty. Messages call it `mask_name`. A name in `arrays` stands for that array.
  PreparedImage(const fs::path& image, Preparation preparation, const fs::path& mask = {},
                std::string mask_name = {}, const PixelArrays* arrays = nullptr);

  ImageSource& source() { return *source_; }
  const ImageHeader& header() const { return source_->header(); }
  /// A hash of both files.
  Fingerprint content() const;
  MaskFacts mask_facts() const;
  Rectangle bounds() const { return prepared_bounds(header(), preparation_); }

  /// The pixels of an area of bounds(), as an image for each triple of bands. Unless the file is
  /// windowed, this decodes all of it, and `inspect` first sees that as the file gives it.
  using Inspect = std::function<void(std::span<const Image>)>;
  std::vector<Image> read_triples(const Rectangle& area, const Inspect& inspect = {});
  /// The first triple alone.
  Image read(const Rectangle& area) { return std::move(read_triples(area)[0]); }

  /// The first triple of the whole image, or of a window of its finest level, with at most `side`
  /// pixels on the longer side. It comes from the coarsest level that is large enough.
  Image thumbnail(int side) { return thumbnail(header().bounds(), side); }
  Image thumbnail(const Rectangle& window, int side);

  /// The numbers of the tiles that are at least half inside, and half tissue if that is asked for.
  /// A windowed image's own transparency is not considered, since that means reading all of it.
  std::vector<int> tiles_inside();

 private:
  /// Reads an area of the image as it would be if `level` were resized to `size`.
  std::vector<Image> read_scaled(int level, Size size, const Rectangle& area,
                                 const Inspect& inspect);
  std::vector<Image> read_window(int level, const Rectangle& window, const Inspect& inspect);
  /// The mask file's verdict on a window of the image as it would be at `size`; empty without one.
  std::vector<uint8_t> read_mask(Size size, const Rectangle& window);

  std::unique_ptr<ImageSource> source_;
  Preparation preparation_;
  std::string mask_name_;
  std::optional<std::string> mask_file_;
  std::unique_ptr<ImageSource> huge_mask_;  // in place of `mask_file_`, past the pixel limit
  std::vector<uint8_t> decoded_mask_;       // kept for a windowed image
  Size mask_size_;
};

/// Runs `step`, and puts the mask's name before the cause of a refusal.
auto blaming_mask(std::string_view name, const auto& step) {
  try {
    return step();
  } catch (const Error& error) {
    if (error.status() != Status::bad_input) throw;
    refuse("its mask {}: {}", name, error.what());
  }
}

}  // namespace chromatex
