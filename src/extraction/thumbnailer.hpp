#pragma once

#include <mutex>
#include <optional>

#include "image/prepared_image.hpp"
#include "parallel/context.hpp"

namespace chromatex {

/// Makes small pictures of rows. Threads may call it together: images too large for a thread's
/// share of the memory are read one at a time, and the last is kept, since tiles come in runs.
class Thumbnailer {
 public:
  Thumbnailer(const Context& context, Preparation preparation);

  /// A row's named area, at most `side` on its longer side; nothing if the image is bad.
  std::optional<Image> operator()(const fs::path& file, const Rectangle& area, int side);

 private:
  Preparation preparation_;
  size_t small_bytes_;
  std::mutex mutex_;
  fs::path last_file_;
  std::optional<PreparedImage> last_open_;  // if the last file is read by window
  Image last_image_;                        // otherwise
};

}  // namespace chromatex
