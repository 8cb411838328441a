#include "image/formats/readers.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "core/limits.hpp"
#include "image/formats/raster.hpp"

namespace chromatex {

ImageFile::ImageFile(const fs::path& name)
    : path(name), file(name, File::Mode::read), start(std::min<size_t>(file.size(), 1024), '\0') {
  file.read(0, start.data(), start.size());
  try {
    if (is_tiff(start)) tiff = read_tiff_layout(file);
  } catch (const Error& error) {
    // OpenSlide opens some slides that libtiff cannot. Other files get their message later.
    if (error.status() != Status::bad_input) throw;
  }
}

Fingerprint hash_files(std::span<const fs::path> files, ImageHeader& header) {
  constexpr size_t small = size_t{32} << 20, pieces = 16, piece_size = size_t{1} << 14;
  Fingerprint content, edition;
  header.several_files = files.size() > 1;
  for (const fs::path& path : files) {
    const File file(path, File::Mode::read);
    const size_t size = file.size();
    std::string bytes(std::min(size, pieces * piece_size), '\0');
    if (size <= std::max(small / files.size(), bytes.size())) {
      bytes = read_file(path);
    } else {
      for (size_t k = 0; k < pieces; ++k) {
        file.read((size - piece_size) * k / (pieces - 1), &bytes[k * piece_size], piece_size);
      }
      bytes += std::to_string(size);
      edition.append(Fingerprint::of(path.filename().native(),
                                     fs::last_write_time(path).time_since_epoch().count()));
    }
    const Fingerprint own = Fingerprint::of_bytes(bytes.data(), bytes.size());
    content = files.size() == 1 ? own : Fingerprint::of(content, own);
  }
  header.edition = edition.low;
  return content;
}

void check_side_limit(int64_t width, int64_t height) {
  if (std::min(width, height) < 1) refuse("its header is damaged: it has no pixels");
  if (std::max(width, height) <= limits::side) return;
  refuse("it has {} x {} pixels, more than the limit of {} a side", width, height, limits::side);
}

void report_read_failure(const fs::path& path, std::string_view cause) {
  constexpr std::array of_system{EIO, ESTALE, ENOMEM, EMFILE, ENFILE, ENOTCONN, ETIMEDOUT};
  if (const int code = errno; std::ranges::contains(of_system, code)) {
    fail("cannot read {} on host {}: {}", path.string(), host_name(),
         std::generic_category().message(code));
  }
  if (std::error_code gone; !fs::exists(path, gone)) {
    fail("{} is gone on host {}", path.string(), host_name());
  }
  refuse("it is truncated, damaged or of an unsupported kind: {}", cause);
}

// The build's own copy of the library comes first, and then any that the system's search finds.
void* library_function(const char* library, const char* name) {
  const std::string soname = fs::path(library).filename();
  void* handle = dlopen(library, RTLD_LAZY);
  if (handle == nullptr) handle = dlopen(soname.c_str(), RTLD_LAZY);
  void* function = handle != nullptr ? dlsym(handle, name) : nullptr;
  if (function != nullptr) return function;
  fail("host {} cannot load {}, which slides or scenes need: {}", host_name(), soname, dlerror());
}

}  // namespace chromatex
