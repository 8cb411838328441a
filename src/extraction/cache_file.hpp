#pragma once

#include <format>

#include "extraction/scan.hpp"
#include "store/checksummed_file.hpp"

namespace chromatex {

/// A table of plain structs in the scan's cache folder. Only rank 0 uses it.
template <class Entry>
class CacheFile {
 public:
  CacheFile(const ScanCache& cache, const char* name)
      : path_(cache.folder.empty() ? "" : cache.folder / name), writable_(cache.writable) {}

  /// A file that is missing, damaged or in an older layout has no entries.
  std::vector<Entry> read(Progress& progress) const {
    if (path_.empty() || !fs::exists(path_)) return {};
    try {
      const H5File file = open_checksummed(path_, format);
      if (file.shape("entries").back() * 8 == sizeof(Entry))
        return file.read_words<Entry>("entries");
    } catch (const DamagedFile& damage) {
      progress.warn(std::format("{}. The images will be read again", damage.what()));
      if (writable_) remove_file(path_);
    }
    return {};
  }

  void write(const std::vector<Entry>& entries) const {
    if (!writable_) return;
    const auto fill = [&](const H5File& file) { file.write_words("entries", entries); };
    write_file(path_, checksummed_file(format, fill));
  }

 private:
  static constexpr Format format{"chromatex survey", 2};
  fs::path path_;
  bool writable_;
};

}  // namespace chromatex
