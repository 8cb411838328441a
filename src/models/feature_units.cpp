#include "models/feature_units.hpp"

#include <algorithm>
#include <charconv>
#include <map>
#include <optional>
#include <string_view>

namespace chromatex {
namespace {

/// "ns/dcd/s1/k0/share" is the leaf "share" of the stem "ns/dcd/s1/k0".
std::string_view stem_of(std::string_view name) { return name.substr(0, name.rfind('/')); }
std::string_view leaf_of(std::string_view name) { return name.substr(name.rfind('/') + 1); }

std::optional<int> histogram_bin(std::string_view name) {
  const std::string_view leaf = leaf_of(name);
  if (!name.starts_with("ns/histogram/") || !leaf.starts_with('b')) return std::nullopt;
  int bin = 0;
  const auto [end, error] = std::from_chars(leaf.begin() + 1, leaf.end(), bin);
  return error == std::errc() && end == leaf.end() ? std::optional(bin) : std::nullopt;
}

bool is_share(std::string_view name) {
  return name.starts_with("ns/dcd/") && name.ends_with("/share");
}

bool is_centroid(std::string_view name) {
  return name.starts_with("ns/dcd/") &&
         (name.ends_with("/r") || name.ends_with("/g") || name.ends_with("/b"));
}

Block block_of(std::string_view name) {
  if (is_share(name)) return Block::colours;
  if (histogram_bin(name)) return Block::histogram;
  if (name.starts_with("ns/statistics/")) return Block::statistics;
  if (name.starts_with("ns/wavelet/")) return Block::wavelet;
  if (name.starts_with("haralick/")) return Block::haralick;
  if (name.starts_with("lbp/")) return Block::lbp;
  return Block::other;
}

}  // namespace

std::vector<FeatureUnit> feature_units(std::span<const std::string> names, bool blocks) {
  const Indices columns = first_indices(names.size());
  std::vector<FeatureUnit> units;
  if (!blocks) {
    for (int column : columns) units.push_back({column, {column}});
    return units;
  }
  std::map<std::string_view, Indices> siblings;
  for (int column : columns) {
    const std::string& name = names[column];
    if (is_share(name) || is_centroid(name) || histogram_bin(name)) {
      siblings[stem_of(name)].push_back(column);
    }
  }
  for (int column : columns) {
    const std::string& name = names[column];
    const auto has_share = [&](int other) { return is_share(names[other]); };
    if (is_centroid(name) && std::ranges::any_of(siblings[stem_of(name)], has_share)) continue;
    FeatureUnit unit{column, {column}, block_of(name)};
    if (unit.block == Block::colours || unit.block == Block::histogram) {
      unit.needs = siblings[stem_of(name)];
      std::erase_if(unit.needs,
                    [&](int other) { return histogram_bin(names[other]) > histogram_bin(name); });
    }
    units.push_back(std::move(unit));
  }
  return units;
}

}  // namespace chromatex
