#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "dataset/dataset.hpp"

namespace chromatex {

/// A CSV of ready-made features, without its values.
struct TableOutline {
  Dataset dataset;  // without a path column, rows are called "row 1", "row 2", ...
  std::vector<std::string> names;
};

/// Reads the file once, in bounded memory.
TableOutline outline_table(const fs::path& csv);

/// Reads it again, and passes the finite values of each sample in turn. Call it only if the outline
/// has no problems. Bad values are refused together, after the last row: keep nothing if it throws.
void read_table(const fs::path& csv,
                const std::function<void(size_t row, std::span<const float> values)>& take);

}  // namespace chromatex
