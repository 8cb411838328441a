#pragma once

#include <mutex>
#include <optional>

#include "core/files.hpp"
#include "image/preparation.hpp"

namespace chromatex {

/// An area of an image file, at most `side` on its longer side, or nothing if it cannot be read.
/// Threads may call it together. It remembers its last large image, since tiles come in runs.
class Thumbnailer {
 public:
  explicit Thumbnailer(const Preparation& preparation) : preparation_(preparation) {}
  std::optional<Image> operator()(const fs::path& file, const Rectangle& area, int side);

 private:
  Preparation preparation_;
  std::mutex mutex_;
  fs::path last_file_;
  Image last_image_;
};

}  // namespace chromatex
