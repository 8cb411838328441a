#pragma once

#include <optional>

#include "dataset/sample_list.hpp"

// The forms of data set that load_dataset() chooses between.
namespace chromatex {

Dataset read_manifest(const fs::path& csv, const DataOptions& options);

/// Returns nothing if `folder` is neither an Outex suite nor one of its problems.
std::optional<Dataset> read_outex(const fs::path& folder, const DataOptions& options);

Dataset read_folders(const fs::path& folder, const DataOptions& options);

/// Turns image files into samples. A file such as x_mask.png or masks/x.png becomes the mask of
/// x.png, and an image with several masks gives a sample for each.
std::vector<Sample> pair_masks(std::vector<std::string> files, SampleList& list);

}  // namespace chromatex
