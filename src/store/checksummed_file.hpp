#pragma once

#include <functional>

#include "parallel/communicator.hpp"
#include "store/hdf5.hpp"

// HDF5 files with a checksum in their user block. The HDF5 library can crash on a damaged file, so
// it only sees bytes that pass the check.
namespace chromatex {

/// The bytes of a file that is written whole.
std::string checksummed_file(Format format, const std::function<void(const H5File&)>& fill);

/// Gives a file on disk its checksum. That leaves out the `changing` ranges of bytes, which are
/// written in place later and need checksums of their own.
void add_checksum(const fs::path& path, std::vector<Range> changing);

/// Opens a file of either kind. Throws DamagedFile or NewerFile.
H5File open_checksummed(const fs::path& path, Format format);

}  // namespace chromatex
