#pragma once

#include <tiffio.h>

#include <exception>
#include <memory>
#include <string>
#include <string_view>

#include "core/files.hpp"

namespace chromatex {

/// A TIFF opened with libtiff, whose messages are kept rather than printed.
class TiffHandle {
 public:
  explicit TiffHandle(std::string_view bytes);
  /// Reads only the parts of the file that libtiff asks for.
  explicit TiffHandle(const File& file);
  TiffHandle(const TiffHandle&) = delete;
  TiffHandle& operator=(const TiffHandle&) = delete;

  TIFF* get() const { return tiff_.get(); }

  /// A tag's value, or the default that the standard gives it, or else `fallback`.
  template <class T>
  T tag(uint32_t name, T fallback = 0) const {
    TIFFGetFieldDefaulted(get(), name, &fallback);
    return fallback;
  }

  /// A text tag's value, or an empty text.
  std::string_view text(uint32_t name) const;

  /// From now on a warning means damage, because codecs only warn when they make up pixels.
  void start_pixels();

  /// Refuses unless the last call succeeded and found no damage.
  void check(bool succeeded) const;

 private:
  void open();
  static int on_error(TIFF*, void* self, const char*, const char* format, va_list arguments);
  static int on_warning(TIFF*, void* self, const char*, const char* format, va_list arguments);

  std::string_view bytes_;
  const File* file_ = nullptr;
  uint64_t size_;
  std::exception_ptr read_error_;
  uint64_t position_ = 0;
  bool in_pixels_ = false;
  std::string complaint_;
  std::unique_ptr<TIFF, decltype(&TIFFClose)> tiff_{nullptr, TIFFClose};
};

}  // namespace chromatex
