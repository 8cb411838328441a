#include "features/registry.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <format>
#include <map>
#include <tuple>
#include <unordered_map>

#include "core/error.hpp"
#include "core/limits.hpp"
#include "core/stopwatch.hpp"
#include "core/text.hpp"
#include "features/gradients/gradients.hpp"
#include "features/haralick/haralick.hpp"
#include "features/lbp/lbp.hpp"
#include "features/neutrosophic/neutrosophic.hpp"
#include "image/synthetic/synthetic.hpp"

namespace chromatex {
namespace {

std::vector<std::shared_ptr<const FeatureFamily>>& families() {
  static std::vector<std::shared_ptr<const FeatureFamily>> list = {
      haralick_family(),
      gradients_family(),
      lbp_family(),
      neutrosophic_family(),
  };
  return list;
}

ColumnPart make_part(const FeatureFamily& family, const FeatureOptions& options, size_t number) {
  ColumnPart part{family.columns(options, number), family.version()};
  const std::string name = family.name();
  for (int index = 0; Column& column : part.columns) {
    column.family = name;
    column.index = index++;
    // A family without settings leaves the default, which would mark its columns as a table's.
    if (column.settings == table_family) column.settings.clear();
  }
  return part;
}

constexpr std::string_view triple_mark = "/triple";

Column in_triple(Column column, int triple) {
  if (triple == 0) return column;
  const std::string suffix = std::format("{}{}", triple_mark, triple + 1);
  column.name += suffix;
  if (!column.group.empty()) column.group += suffix;
  column.meaning += std::format(", in band triple {}", triple + 1);
  column.triple = triple;
  return column;
}

/// A name without its triple's suffix, and that triple.
std::pair<std::string, int> split_triple(const std::string& name) {
  const size_t at = name.rfind(triple_mark);
  if (at == std::string::npos) return {name, 0};
  int number = 0;
  std::from_chars(name.data() + at + triple_mark.size(), name.data() + name.size(), number);
  if (number < 2 || name.substr(at) != std::format("{}{}", triple_mark, number)) return {name, 0};
  return {name.substr(0, at), number - 1};
}

struct FamilyColumns {
  const FeatureFamily& family;
  Indices positions;
};

/// Groups the columns by family, settings and triple, since each such group has its own extractor.
std::vector<FamilyColumns> by_family(std::span<const Column> columns) {
  std::map<std::tuple<std::string_view, std::string_view, int>, Indices> groups;
  for (int position = 0; const Column& column : columns) {
    if (column.family == table_family || column.settings == table_family) {
      refuse("the feature '{}' cannot be computed from an image", column.name);
    }
    groups[{column.family, column.settings, column.triple}].push_back(position++);
  }
  std::vector<FamilyColumns> result;
  for (auto& [key, positions] : groups) {
    result.push_back({family_named(std::get<0>(key)), std::move(positions)});
  }
  return result;
}

}  // namespace

void register_family(std::unique_ptr<FeatureFamily> family) {
  std::erase_if(families(), [&](const auto& other) { return other->name() == family->name(); });
  families().push_back(std::move(family));
}

std::vector<std::string> family_names() {
  return families() | std::views::transform(&FeatureFamily::name) | std::ranges::to<std::vector>();
}

const FeatureFamily& family_named(std::string_view name) {
  const auto found = std::ranges::find(families(), name, &FeatureFamily::name);
  if (found == families().end()) {
    refuse("there is no feature family '{}'{}", name, suggestion(name, family_names()));
  }
  return **found;
}

Fingerprint key_of(const ColumnPart& part) {
  return Fingerprint::of(part.version, part.columns.at(0).settings, names_of(part.columns));
}

std::vector<ColumnPart> column_parts(const FeatureOptions& options, size_t triples) {
  std::vector<ColumnPart> parts;
  size_t columns = 0;
  for (const std::string& name : options.families) {
    const FeatureFamily& family = family_named(name);
    for (size_t number = 0; number < family.part_count(options); ++number) {
      columns += parts.emplace_back(make_part(family, options, number)).columns.size();
      if (columns * triples > limits::columns) {
        refuse(
            "the options give more than the limit of {} features; use fewer --spaces, --levels, "
            "--distances or --bands",
            limits::columns);
      }
    }
  }
  for (size_t k = 0, first = parts.size(); k < first * (triples - 1); ++k) {
    ColumnPart part = parts[k % first];
    for (Column& column : part.columns) column = in_triple(std::move(column), int(1 + k / first));
    parts.push_back(std::move(part));
  }
  return parts;
}

std::vector<Column> columns_of(std::span<const ColumnPart> parts) {
  std::vector<Column> columns;
  for (const ColumnPart& part : parts) columns.append_range(part.columns);
  return columns;
}

std::vector<Column> find_columns(std::span<const std::string> names,
                                 std::span<const std::string> settings) {
  std::vector<Column> columns;
  for (size_t c = 0; c < names.size(); ++c) {
    columns.push_back({names[c], settings.empty() ? table_family : settings[c]});
  }
  for (const auto& family : families()) {
    std::map<FeatureOptions, Indices> by_part;
    for (int position = 0; const Column& column : columns) {
      if (auto options = family->options_of(split_triple(column.name).first, column.settings)) {
        by_part[std::move(*options)].push_back(position);
      }
      ++position;
    }
    for (const auto& [options, positions] : by_part) {
      const ColumnPart part = make_part(*family, options, 0);
      std::unordered_map<std::string_view, const Column*> known;
      for (const Column& column : part.columns) known[column.name] = &column;
      for (int position : positions) {
        Column& column = columns[position];
        const auto [plain_name, triple] = split_triple(column.name);
        const auto found = known.find(plain_name);
        if (found == known.end()) continue;
        const bool exported = column.settings == table_family;
        if (exported || column.settings == found->second->settings)
          column = in_triple(*found->second, triple);
        if (exported) column.settings = table_family;
      }
    }
  }
  return columns;
}

std::vector<Column> probe_columns(std::span<const Column> columns) {
  std::vector<Column> probes;
  for (const auto& [family, positions] : by_family(columns)) {
    probes.append_range(family.probes(pick(columns, positions)));
  }
  return probes;
}

double extraction_seconds(std::span<const Column> columns, double pixels) {
  const int side = static_cast<int>(std::clamp(std::sqrt(pixels), 32.0, 192.0));
  const Image sample = synthetic_texture(0, 0, side, 0);
  double seconds = 0;
  for (const auto& [family, positions] : by_family(columns)) {
    const auto extractor = family.extractor(pick(columns, positions));
    std::vector<float> values(positions.size());
    // The first call fills the caches, and any call may be interrupted.
    double least = INFINITY;
    try {
      for (int attempt = 0; attempt < 3; ++attempt) {
        const Stopwatch watch;
        extractor->extract(sample.view(), values);
        least = std::min(least, watch.seconds());
      }
    } catch (const Error&) {
      continue;  // The sample is too small for a long distance.
    }
    seconds += least * family.relative_cost(pixels) / family.relative_cost(side * side);
  }
  return seconds;
}

ColumnExtractor::ColumnExtractor(std::span<const Column> columns) : size_(columns.size()) {
  for (const auto& [family, positions] : by_family(columns)) {
    members_.push_back({family.extractor(pick(columns, positions)), positions,
                        size_t(columns[positions[0]].triple)});
  }
}

std::vector<float> ColumnExtractor::extract(std::span<const ImageView> triples) const {
  std::vector<float> values(size_);
  std::vector<float> own;
  for (const auto& [extractor, positions, triple] : members_) {
    if (triple >= triples.size()) refuse("the features need {} bands", 3 * (triple + 1));
    own.resize(positions.size());
    extractor->extract(triples[triple], own);
    for (size_t k = 0; k < own.size(); ++k) values[positions[k]] = own[k];
  }
  return values;
}

}  // namespace chromatex
