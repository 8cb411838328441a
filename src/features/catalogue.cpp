#include "features/catalogue.hpp"

#include <format>
#include <map>
#include <sstream>

#include "core/error.hpp"
#include "core/limits.hpp"
#include "features/haralick/haralick.hpp"
#include "features/lbp/lbp.hpp"
#include "features/neutrosophic/neutrosophic.hpp"

namespace chromatex {
namespace {

std::string settings_text(Illuminant illuminant) {
  return illuminant == Illuminant::a ? "illuminant=a" : "illuminant=d65";
}

std::string settings_text(const NeutrosophicOptions& options) {
  return std::format(
      "alpha={} beta={} window={} tolerance={} rounds={} segments={} size={} transform={:d}",
      options.alpha, options.beta, options.window, options.tolerance, options.max_rounds,
      options.segments, options.size, options.transform);
}

NeutrosophicOptions neutrosophic_settings(const std::string& text) {
  std::istringstream stream(text);
  NeutrosophicOptions options;
  const auto read = [&](auto&... values) { ((stream.ignore(64, '=') >> values), ...); };
  read(options.alpha, options.beta, options.window, options.tolerance, options.max_rounds,
       options.segments, options.size, options.transform);
  if (settings_text(options) != text) refuse("unknown feature settings '{}'", text);
  validate(options);
  return options;
}

std::unique_ptr<Extractor> make_family(const std::string& family, const std::string& settings,
                                       std::span<const std::string> names) {
  if (family == "lbp" && settings.empty()) return make_lbp_extractor(names);
  if (family == "ns") return make_neutrosophic_extractor(names, neutrosophic_settings(settings));
  for (Illuminant illuminant : {Illuminant::d65, Illuminant::a}) {
    if (family == "haralick" && settings == settings_text(illuminant)) {
      return make_haralick_extractor(names, illuminant);
    }
  }
  refuse("the feature '{}' cannot be computed from an image", names[0]);
}

}  // namespace

std::vector<ColumnPart> column_parts(const FeatureOptions& options) {
  std::vector<ColumnPart> parts;
  size_t columns = 0;
  const auto add = [&](std::string settings, std::vector<std::string> names) {
    columns += names.size();
    if (columns > limits::columns) {
      refuse(
          "the options give more than the limit of {} features; use fewer --spaces, --levels or "
          "--distances",
          limits::columns);
    }
    parts.push_back({std::move(settings), std::move(names)});
  };
  for (Family family : options.families) {
    if (family == Family::lbp) add("", lbp_names());
    if (family == Family::neutrosophic) {
      add(settings_text(options.neutrosophic), neutrosophic_names(options.neutrosophic.segments));
    }
    if (family != Family::haralick) continue;
    for (int levels : options.levels) {
      for (int distance : options.distances) {
        for (const std::string& space : options.spaces) {
          add(settings_text(options.illuminant), haralick_names(space, levels, distance));
        }
      }
    }
  }
  return parts;
}

std::vector<Column> columns_of(std::span<const ColumnPart> parts) {
  std::vector<Column> columns;
  for (const ColumnPart& part : parts) {
    for (const std::string& name : part.names) columns.push_back({name, part.settings});
  }
  return columns;
}

ColumnExtractor::ColumnExtractor(std::span<const Column> columns) : size_(columns.size()) {
  std::map<std::pair<std::string, std::string>, Indices> groups;
  for (size_t c = 0; c < columns.size(); ++c) {
    const auto& [name, settings] = columns[c];
    groups[{name.substr(0, name.find('/')), settings}].push_back(static_cast<int>(c));
  }
  for (auto& [kind, places] : groups) {
    std::vector<std::string> names;
    for (int place : places) names.push_back(columns[place].name);
    members_.push_back({make_family(kind.first, kind.second, names), std::move(places)});
  }
}

std::vector<float> ColumnExtractor::extract(const ImageView& image) const {
  std::vector<float> values(size_);
  std::vector<float> own;
  for (const auto& [extractor, places] : members_) {
    own.resize(places.size());
    extractor->extract(image, own);
    for (size_t k = 0; k < own.size(); ++k) values[places[k]] = own[k];
  }
  return values;
}

}  // namespace chromatex
