#pragma once

#include <functional>
#include <string_view>

#include "core/files.hpp"

namespace chromatex {

/// The rows that an export leaves out.
struct ExportSummary {
  size_t missing = 0;  // whose images are bad, or not yet extracted
  size_t unused = 0;   // that the study left out: copies of training rows, or tiles of bad images
};

/// Passes the store's finished rows to `write` as lines of CSV, with the fewest digits that give
/// back each value. After a study, the rows have the groups and the split or folds that it used.
/// It also works while a job holds the folder.
ExportSummary export_features(const fs::path& folder,
                              const std::function<void(std::string_view)>& write);

}  // namespace chromatex
