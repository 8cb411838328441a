#pragma once

#include <string>
#include <vector>

#include "core/files.hpp"
#include "core/fingerprint.hpp"
#include "core/matrix.hpp"
#include "features/registry.hpp"
#include "parallel/communicator.hpp"
#include "parallel/progress.hpp"
#include "store/feature_store.hpp"

namespace chromatex {

/// What a store says about each row, for people and for `export`.
struct RowLabels {
  std::vector<std::string> paths;
  std::vector<std::string> labels;
  std::vector<std::string> groups;
  std::vector<std::string> splits;  // "train", "test" or ""
  Matrix<int> tiles;                // x, y, width, height; no rows unless images are tiled
};

/// The rows and columns that a store is to have.
struct StoreLayout {
  RowLabels rows;
  std::vector<Fingerprint> keys;  // of what each row is computed from
  std::vector<ColumnPart> parts;
  bool has_signatures = false;
};

Fingerprint key_of(const StoreLayout& layout);

/// Makes `path` a store with this layout, unless it is one. Finished values are copied from the
/// store that it replaces, from a sweep's other stores, and from the folder `earlier`. That folder
/// keeps the three replaced stores with the most values that the new one has no place for.
/// Only rank 0 calls `make_layout`, and all ranks share the copying.
StoreHeader arrange_store(const Communicator& comm, const fs::path& path,
                          const std::function<StoreLayout()>& make_layout, Progress& progress);

/// Throws DamagedFile or NewerFile.
RowLabels read_row_labels(const fs::path& path);

}  // namespace chromatex
