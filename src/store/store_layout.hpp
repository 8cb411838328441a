#pragma once

#include <string>
#include <vector>

#include "core/files.hpp"
#include "core/fingerprint.hpp"
#include "core/matrix.hpp"
#include "features/registry.hpp"

namespace chromatex {

/// What a store says about each row, for people and for `export`.
struct RowLabels {
  std::vector<std::string> paths;
  std::vector<std::string> labels;
  std::vector<std::string> groups;
  std::vector<std::string> splits;  // "train", "test" or ""
  Matrix<int> tiles;                // x, y, width, height; no rows unless images are tiled
};

struct StoreLayout {
  RowLabels rows;
  std::vector<Fingerprint> keys;  // of what each row is computed from
  std::vector<ColumnPart> parts;
};

Fingerprint key_of(const StoreLayout& layout);

/// Makes `path` a store with this layout, unless it is one. Finished values come over from the
/// store that it replaces, from a sweep's other stores, and from those in the folder `earlier`
/// beside it, where a store moves if it holds work that its successor has no place for.
void arrange_store(const fs::path& path, const StoreLayout& layout);

RowLabels read_row_labels(const fs::path& path);

}  // namespace chromatex
