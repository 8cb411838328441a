#pragma once

#include "core/files.hpp"
#include "core/matrix.hpp"
#include "store/hdf5.hpp"

namespace chromatex {

/// What was learned of each input file, so that unchanged files are not read again.
constexpr Format survey_format{"chromatex survey", 1};
/// The side that each row took in a split that the program made.
constexpr Format split_format{"chromatex split", 1};

/// A sealed file that holds one table of 64-bit words.
void write_lookup(const fs::path& path, Format format, const Matrix<uint64_t>& entries);

/// A missing file has no entries. Throws DamagedFile or NewerFile.
Matrix<uint64_t> read_lookup(const fs::path& path, Format format, size_t columns);

}  // namespace chromatex
