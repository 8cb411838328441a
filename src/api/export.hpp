#pragma once

#include <functional>
#include <string_view>

#include "core/files.hpp"

namespace chromatex {

/// Passes the store's finished rows to `write` as lines of CSV, with the fewest digits that give
/// back each value. Returns the number of missing rows. It also works while a job holds the folder.
size_t export_features(const fs::path& folder, const std::function<void(std::string_view)>& write);

}  // namespace chromatex
