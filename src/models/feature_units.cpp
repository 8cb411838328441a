#include "models/feature_units.hpp"

#include <algorithm>
#include <map>
#include <string_view>

namespace chromatex {

std::vector<FeatureUnit> feature_units(std::span<const Column> columns, bool blocks) {
  std::map<std::string_view, Indices> groups;
  for (int c : first_indices(columns.size())) {
    if (blocks && !columns[c].group.empty()) groups[columns[c].group].push_back(c);
  }
  const auto is_share = [&](int c) { return columns[c].block == Block::colours; };
  std::vector<FeatureUnit> units;
  for (int c : first_indices(columns.size())) {
    FeatureUnit unit{c, {c}, blocks ? columns[c].block : Block::other};
    if (const auto group = groups.find(columns[c].group); group != groups.end()) {
      if (unit.block != Block::other) {
        unit.needs = group->second;
        std::erase_if(unit.needs, [&](int other) { return columns[other].bin > columns[c].bin; });
      } else if (std::ranges::any_of(group->second, is_share)) {
        continue;  // A centroid comes with its share.
      }
    }
    units.push_back(std::move(unit));
  }
  return units;
}

}  // namespace chromatex
