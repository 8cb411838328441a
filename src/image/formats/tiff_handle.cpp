#include "image/formats/tiff_handle.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>

#include "core/error.hpp"

namespace chromatex {

TiffHandle::TiffHandle(std::string_view bytes) : bytes_(bytes), size_(bytes.size()) { open(); }

TiffHandle::TiffHandle(const File& file) : file_(&file), size_(file.size()) { open(); }

void TiffHandle::open() {
  static constexpr auto self = [](thandle_t handle) { return static_cast<TiffHandle*>(handle); };
  const auto read = [](thandle_t handle, void* bytes, tmsize_t size) -> tmsize_t {
    TiffHandle& from = *self(handle);
    if (from.position_ > from.size_) return 0;
    const size_t count = std::min<uint64_t>(size, from.size_ - from.position_);
    try {
      if (from.file_) from.file_->read(from.position_, bytes, count);
      if (!from.file_) from.bytes_.copy(static_cast<char*>(bytes), count, from.position_);
    } catch (const Error&) {
      from.read_error_ = std::current_exception();
      return -1;
    }
    from.position_ += count;
    return tmsize_t(count);
  };
  const auto seek = [](thandle_t handle, toff_t offset, int whence) -> toff_t {
    TiffHandle& from = *self(handle);
    if (whence == SEEK_CUR) offset += from.position_;
    if (whence == SEEK_END) offset += from.size_;
    return from.position_ = offset;
  };
  // With the file "mapped", libtiff does not copy compressed strips.
  const auto map = [](thandle_t handle, void** base, toff_t* size) {
    *base = const_cast<char*>(self(handle)->bytes_.data());
    *size = self(handle)->size_;
    return int(self(handle)->file_ == nullptr);
  };

  const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(
      TIFFOpenOptionsAlloc(), TIFFOpenOptionsFree);
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), on_error, this);
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), on_warning, this);
  tiff_.reset(TIFFClientOpenExt(
      "file", "r", this, read, [](thandle_t, void*, tmsize_t) -> tmsize_t { return -1; }, seek,
      [](thandle_t) { return 0; }, [](thandle_t handle) -> toff_t { return self(handle)->size_; },
      map, [](thandle_t, void*, toff_t) {}, options.get()));
  check(tiff_ != nullptr);
}

// A tag that libtiff does not know comes with its length.
std::string_view TiffHandle::text(uint32_t name) const {
  const TIFFField* field = TIFFFindField(get(), name, TIFF_ASCII);
  const char* characters = nullptr;
  uint32_t count = 0;
  if (field && TIFFFieldPassCount(field)) {
    TIFFGetField(get(), name, &count, &characters);
    return {characters, characters ? strnlen(characters, count) : 0};
  }
  return field && TIFFGetField(get(), name, &characters) && characters ? characters : "";
}

void TiffHandle::start_pixels() {
  complaint_.clear();
  in_pixels_ = true;
}

void TiffHandle::check(bool succeeded) const {
  if (read_error_) std::rethrow_exception(read_error_);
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
  // The old-style JPEG codec warns of the format's own quirks.
  const bool quirk = module != nullptr && std::string_view(module).starts_with("OJPEG");
  if (!static_cast<TiffHandle*>(self)->in_pixels_ || quirk || std::ranges::any_of(harmless, begins))
    return 1;
  return on_error(tiff, self, module, format, arguments);
}

}  // namespace chromatex
