#pragma once

#include <tiffio.h>

#include <memory>
#include <string>
#include <string_view>

namespace chromatex {

/// libtiff on bytes in memory, with its messages kept rather than printed.
class TiffHandle {
 public:
  explicit TiffHandle(std::string_view file);
  TiffHandle(const TiffHandle&) = delete;
  TiffHandle& operator=(const TiffHandle&) = delete;

  TIFF* get() const { return tiff_.get(); }

  /// A tag's value, or the default that the standard gives it, or else `fallback`.
  template <class T>
  T tag(uint32_t name, T fallback = 0) const {
    TIFFGetFieldDefaulted(get(), name, &fallback);
    return fallback;
  }

  /// From now on warnings mean damage: codecs only warn as they make up pixels.
  void start_pixels();

  /// Refuses unless the last call succeeded and found no damage.
  void check(bool succeeded) const;

 private:
  static int on_error(TIFF*, void* self, const char*, const char* format, va_list arguments);
  static int on_warning(TIFF*, void* self, const char*, const char* format, va_list arguments);

  std::string_view file_;
  uint64_t position_ = 0;
  bool in_pixels_ = false;
  std::string complaint_;
  std::unique_ptr<TIFF, decltype(&TIFFClose)> tiff_{nullptr, TIFFClose};
};

}  // namespace chromatex
