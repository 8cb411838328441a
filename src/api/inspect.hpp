#pragma once

#include "core/files.hpp"

// Reading an output folder, also while a job holds it. Both print on standard output.
namespace chromatex {

/// The store's finished rows as CSV, with the fewest digits that give back each value.
void export_features(const fs::path& folder);

void print_status(const fs::path& folder);

}  // namespace chromatex
