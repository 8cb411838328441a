// Features by name, for tests and benchmarks.
#pragma once

#include <string>
#include <vector>

#include "features/registry.hpp"

namespace chromatex {

inline std::vector<Column> columns_for(const FeatureOptions& options) {
  return columns_of(column_parts(options));
}

inline std::vector<std::string> haralick_names(const std::string& space, int levels, int distance) {
  return names_of(columns_for({{"haralick"}, {space}, {levels}, {distance}, Illuminant::d65, {}}));
}

inline std::vector<std::string> names_in_family(const std::string& family,
                                                FeatureOptions options = {}) {
  options.families = {family};
  return names_of(columns_for(options));
}

/// The extractor of these columns of one family.
inline ColumnExtractor extractor_for(const std::string& family,
                                     const std::vector<std::string>& names,
                                     const FeatureOptions& options = {}) {
  FeatureOptions own = options;
  own.families = {family};
  own.spaces = {"rgb"};
  const std::string settings = column_parts(own)[0].columns[0].settings;
  return ColumnExtractor(find_columns(names, std::vector(names.size(), settings)));
}

inline FeatureOptions with_neutrosophic(const NeutrosophicOptions& neutrosophic) {
  FeatureOptions options;
  options.neutrosophic = neutrosophic;
  return options;
}

}  // namespace chromatex
