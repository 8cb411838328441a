#include "image/formats/tiff_handle.hpp"

#include <algorithm>
#include <array>
#include <cstdio>

#include "core/error.hpp"

namespace chromatex {

TiffHandle::TiffHandle(std::string_view file) : file_(file) {
  static constexpr auto self = [](thandle_t handle) { return static_cast<TiffHandle*>(handle); };
  const auto read = [](thandle_t handle, void* bytes, tmsize_t size) -> tmsize_t {
    TiffHandle& from = *self(handle);
    if (from.position_ > from.file_.size()) return 0;
    const size_t count = from.file_.copy(static_cast<char*>(bytes), size, from.position_);
    from.position_ += count;
    return tmsize_t(count);
  };
  const auto seek = [](thandle_t handle, toff_t offset, int whence) -> toff_t {
    TiffHandle& from = *self(handle);
    if (whence == SEEK_CUR) offset += from.position_;
    if (whence == SEEK_END) offset += from.file_.size();
    return from.position_ = offset;
  };
  // With the file "mapped", libtiff does not copy compressed strips.
  const auto map = [](thandle_t handle, void** base, toff_t* size) {
    *base = const_cast<char*>(self(handle)->file_.data());
    *size = self(handle)->file_.size();
    return 1;
  };

  const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(
      TIFFOpenOptionsAlloc(), TIFFOpenOptionsFree);
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), on_error, this);
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), on_warning, this);
  tiff_.reset(TIFFClientOpenExt(
      "file", "r", this, read, [](thandle_t, void*, tmsize_t) -> tmsize_t { return -1; }, seek,
      [](thandle_t) { return 0; },
      [](thandle_t handle) -> toff_t { return self(handle)->file_.size(); }, map,
      [](thandle_t, void*, toff_t) {}, options.get()));
  check(tiff_ != nullptr);
}

void TiffHandle::start_pixels() {
  complaint_.clear();
  in_pixels_ = true;
}

void TiffHandle::check(bool succeeded) const {
  if (succeeded && (!in_pixels_ || complaint_.empty())) return;
  refuse("the TIFF is truncated, damaged or of an unsupported kind{}{}",
         complaint_.empty() ? "" : ": ", complaint_);
}

int TiffHandle::on_error(TIFF*, void* self, const char*, const char* format, va_list arguments) {
  std::array<char, 200> text{};
  std::vsnprintf(text.data(), text.size(), format, arguments);
  std::string& complaint = static_cast<TiffHandle*>(self)->complaint_;
  if (complaint.empty()) complaint = text.data();
  return 1;
}

int TiffHandle::on_warning(TIFF* tiff, void* self, const char* module, const char* format,
                           va_list arguments) {
  constexpr std::array<std::string_view, 3> harmless{"Old-style LZW", "JPEG strip size exceeds",
                                                     "The JPEG strip/tile is encoded with prog"};
  const auto begins = [&](auto start) { return std::string_view(format).starts_with(start); };
  if (!static_cast<TiffHandle*>(self)->in_pixels_ || std::ranges::any_of(harmless, begins))
    return 1;
  return on_error(tiff, self, module, format, arguments);
}

}  // namespace chromatex
