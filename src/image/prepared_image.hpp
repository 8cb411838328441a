#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "image/preparation.hpp"

namespace chromatex {

/// An image file with its mask, masked and scaled as a Preparation says. It serves one thread at a
/// time. Errors are those of ImageSource; one that lies in the mask names the mask's file.
class PreparedImage {
 public:
  /// `mask` may be empty. Messages call it `mask_name`.
  PreparedImage(const fs::path& image, Preparation preparation, const fs::path& mask = {},
                std::string mask_name = {});

  ImageSource& source() { return *source_; }
  const ImageHeader& header() const { return source_->header(); }
  /// A hash of both files.
  Fingerprint content() const;
  MaskFacts mask_facts() const;
  Rectangle bounds() const { return prepared_bounds(header(), preparation_); }

  /// The pixels of an area of bounds(). `inspect` first sees them as the image file gives them.
  Image read(const Rectangle& area, const std::function<void(const Image&)>& inspect = {});

  /// The numbers of the tiles that are at least half inside.
  std::vector<int> tiles_inside();

 private:
  /// The mask file's own verdict on each pixel of the image.
  std::vector<uint8_t> read_mask() const;

  std::unique_ptr<ImageSource> source_;
  Preparation preparation_;
  std::optional<std::string> mask_file_;
  std::string mask_name_;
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
