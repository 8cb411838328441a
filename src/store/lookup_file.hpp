#pragma once

#include "store/checksummed_file.hpp"

// Checksummed files that hold one table, whose rows are structs of 64-bit words.
namespace chromatex {

/// The side that each row took in a split that the program made.
constexpr Format split_format{"chromatex split", 1};

template <class Entry>
void write_lookup(const fs::path& path, Format format, const std::vector<Entry>& entries) {
  make_folder(path.parent_path());
  write_file(path, checksummed_file(
                       format, [&](const H5File& file) { file.write_words("entries", entries); }));
}

/// A missing file has no entries. Throws DamagedFile or NewerFile.
template <class Entry>
std::vector<Entry> read_lookup(const fs::path& path, Format format) {
  if (!fs::exists(path)) return {};
  return open_checksummed(path, format).read_words<Entry>("entries");
}

}  // namespace chromatex
