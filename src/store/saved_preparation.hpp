#pragma once

#include "image/preparation.hpp"
#include "store/hdf5.hpp"

// A Preparation as datasets in a model's group `options`.
namespace chromatex {

void write_preparation(const H5File& file, const Preparation& preparation);

/// A setting that the file lacks has its default. Throws DamagedFile for one out of range.
Preparation read_preparation(const H5File& file);

}  // namespace chromatex
