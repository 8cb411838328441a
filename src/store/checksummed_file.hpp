#pragma once

#include <functional>

#include "store/hdf5.hpp"

// HDF5 files that are written whole, with a checksum of the rest in their 512-byte user block.
// The HDF5 library trusts what it reads, so it only ever sees bytes that pass the check.
namespace chromatex {

/// The file's bytes.
std::string checksummed_file(Format format, const std::function<void(const H5File&)>& fill);

/// Throws DamagedFile or NewerFile.
H5File open_checksummed(const fs::path& path, Format format);

/// For a file that only saves work. Does nothing if it is missing. A damaged one is renamed to
/// NAME.damaged, and the result is a message that says so; otherwise it is empty.
std::string read_or_set_aside(const fs::path& path, Format format,
                              const std::function<void(const H5File&)>& read);

}  // namespace chromatex
