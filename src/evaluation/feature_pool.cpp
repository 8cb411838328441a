#include "evaluation/feature_pool.hpp"

#include "core/text.hpp"
#include "models/feature_units.hpp"

namespace chromatex {

namespace {

std::vector<bool> matching(std::span<const std::string> names, const char* option,
                           const std::vector<std::string>& patterns) {
  std::vector<bool> matched(names.size());
  for (const std::string& pattern : patterns) {
    bool any = false;
    for (size_t c = 0; c < names.size(); ++c) {
      if (matches_pattern(names[c], pattern)) matched[c] = any = true;
    }
    if (!any) {
      refuse(
          "{} '{}' matches no feature. A pattern covers the whole name, such as '{}', and * "
          "stands for any text",
          option, pattern, names[0]);
    }
  }
  return matched;
}

}  // namespace

FeaturePool::FeaturePool(std::span<const Column> columns, const StudyOptions& options)
    : needs_(columns.size()) {
  const std::vector<std::string> names = names_of(columns);
  const std::vector<bool> wanted = matching(names, "--force", options.force);
  const std::vector<bool> excluded = matching(names, "--exclude", options.exclude);
  for (FeatureUnit& unit : feature_units(columns, options.selection.blocks)) {
    if (wanted[unit.column] && excluded[unit.column]) {
      refuse("'{}' matches both --force and --exclude", names[unit.column]);
    }
    if (!excluded[unit.column]) candidates.push_back(unit.column);
    if (wanted[unit.column]) forced.push_back(unit.column);
    needs_[unit.column] = std::move(unit.needs);
  }
  if (candidates.empty()) refuse("--exclude leaves no feature");
  const bool selects = options.searches != std::vector{SearchKind::none};
  if (selects && std::ssize(forced) > options.selection.max_features) {
    refuse("--force matches {} features, which is more than --max-features {}", forced.size(),
           options.selection.max_features);
  }
}

Indices FeaturePool::columns_for(const Indices& features) const {
  Indices columns;
  for (int feature : features) columns.append_range(needs_[feature]);
  return distinct(columns);
}

}  // namespace chromatex
