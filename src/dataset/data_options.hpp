#pragma once

#include <string>
#include <vector>

namespace chromatex {

/// What a column says about a sample.
enum class Role { path, label, split, group, mask, fold, annotations };
inline const std::vector<std::string> role_names{"path", "label", "split",      "group",
                                                 "mask", "fold",  "annotations"};

/// What the user says about a data set, beyond its place.
struct DataOptions {
  struct Column {
    Role role;
    std::string name;  // An empty name means that no column has the role.
    bool operator==(const Column&) const = default;
  };
  /// These take the place of the columns that names suggest. Only groups may have several.
  std::vector<Column> columns = {};
  /// A regular expression whose first capture, searched in a sample's path, is its group.
  std::string group_pattern = {};
};

}  // namespace chromatex
