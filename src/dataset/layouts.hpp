#pragma once

#include <optional>

#include "dataset/dataset.hpp"

// The forms that load_dataset() chooses between.
namespace chromatex {

Dataset read_manifest(const fs::path& csv);

/// Nothing if `folder` is neither an Outex suite nor one of its problems.
std::optional<Dataset> read_outex(const fs::path& folder);

Dataset read_folders(const fs::path& folder);

}  // namespace chromatex
