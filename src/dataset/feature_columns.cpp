#include "dataset/feature_columns.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>

#include "core/error.hpp"
#include "dataset/numbers.hpp"

namespace chromatex {
namespace {

/// What the first rows show of a column. Reading it ends at its first fraction.
struct ColumnSample {
  size_t column;
  std::vector<double> whole_numbers = {};
  size_t words = 0;
  bool has_fraction = false;
};

std::vector<ColumnSample> sample_columns(CsvTable& table) {
  constexpr size_t most_rows = 10'000, most_cells = 4'000'000;
  std::vector<ColumnSample> samples;
  for (const size_t column : table.other_columns()) samples.push_back({column});
  std::vector<ColumnSample*> open;
  for (ColumnSample& sample : samples) open.push_back(&sample);
  std::set<std::string> summary_words;
  NumberReader numbers(table.layout().separator);
  for (size_t row = 0, cells = 0;
       row < most_rows && cells < most_cells && !open.empty() && table.next(); ++row) {
    cells += open.size();
    // The first row with a word such as Total is skipped. If more follow, the word is a class.
    const std::string_view word = table.summary_word();
    if (!word.empty() && summary_words.emplace(word).second) continue;
    std::erase_if(open, [&](ColumnSample* sample) {
      const std::string_view cell = table.row().cell(sample->column);
      const std::optional<double> value = numbers.read(cell);
      sample->words += !value && NumberReader::is_words(cell);
      if (value) sample->whole_numbers.push_back(*value);
      return sample->has_fraction = value && *value != std::floor(*value);
    });
  }
  return samples;
}

/// Whether whole numbers count rows or objects: they only rise or only fall, or mostly step by one,
/// or are shuffled and never repeat although measurements of their range would.
bool is_counter(std::vector<double> values) {
  constexpr size_t fewest = 10;
  if (values.size() < fewest) return false;
  size_t rises = 0, falls = 0, up_by_one = 0, down_by_one = 0;
  for (const auto [before, after] : values | std::views::pairwise) {
    rises += after > before;
    falls += after < before;
    up_by_one += after == before + 1;
    down_by_one += after == before - 1;
  }
  if (std::max(rises, falls) == values.size() - 1) return true;
  const size_t by_one = std::max(up_by_one, down_by_one);
  const auto [least, most] = std::ranges::minmax(values);
  const double range = most - least + 1, count = static_cast<double>(values.size());
  if (range >= fewest && 4 * by_one >= 3 * (rises + falls)) return true;
  // By the birthday problem, n draws among r values all differ with probability exp(-n^2 / 2r).
  if (range != count && count * count / (2 * range) < 12) return false;
  std::ranges::sort(values);
  return std::ranges::adjacent_find(values) == values.end();
}

bool is_identifier_name(const std::string& name) {
  const std::vector<std::string> words = words_of(name);
  if (words.empty()) return name == "#";
  if (name.contains("glcm") || name.contains('/')) return false;  // "Id" is inverse difference
  std::string rest = joined(words, "");
  if (is_among(words.back(), "id ids uid uuid pid idx") || words[0] == "id") return true;
  const size_t length = rest.size();
  for (const std::string_view ending : {"id", "index", "number", "num", "no", "nr", "name"}) {
    if (rest.size() == length && rest.ends_with(ending)) rest.resize(length - ending.size());
  }
  return rest.empty() ||
         is_among(rest,
                  "row line serial record entry item obs observation sample object image img file "
                  "frame slice roi tile patch scan run batch plate well case patient subject "
                  "participant specimen slide accession timestamp date level0") ||
         (rest.size() < length && is_among(rest, "cell particle track study series"));
}

bool is_bookkeeping_name(const std::string& name, bool from_cellprofiler) {
  // A tool's prefix may follow the name of a table, as in Image_Metadata_Well.
  const std::vector<std::string> parts = split_text(lower_case(name), '_');
  const auto has_part = [&](size_t place, std::string_view list) {
    return place + 1 < parts.size() && is_among(parts[place], list);
  };
  constexpr std::string_view anywhere =
      "diagnostics metadata executiontime moduleerror md5digest filename pathname";
  if (has_part(0, anywhere) || has_part(1, anywhere) || name.starts_with("general_info_") ||
      name.contains("Number_Object_Number")) {
    return true;
  }
  return from_cellprofiler &&
         (has_part(0, "group parent location url frame series channel scaling imageset") ||
          has_part(1, "parent location") || name.contains("_Center_") ||
          name.contains("_BoundingBoxM") || name.contains("ObjectNumber"));
}

bool matches_any(const std::string& name, std::span<const std::string> patterns) {
  return std::ranges::any_of(patterns, [&](auto& each) { return matches_pattern(name, each); });
}

std::vector<size_t> find_named_columns(const CsvTable& table, std::span<const std::string> names) {
  std::multimap<std::string_view, size_t> by_name;
  for (const size_t column : table.other_columns()) by_name.emplace(table.header()[column], column);
  std::vector<size_t> columns;
  for (const std::string& name : names) {
    const auto [first, end] = by_name.equal_range(name);
    if (first == end) refuse("{} lacks the model's feature '{}'", table.row().lines().name(), name);
    for (auto entry = first; entry != end; ++entry) columns.push_back(entry->second);
  }
  std::ranges::sort(columns);
  return columns;
}

}  // namespace

std::vector<size_t> choose_feature_columns(CsvTable& table, const FeatureChoice& choice,
                                           SampleList& list) {
  if (!choice.only.empty()) return find_named_columns(table, choice.only);
  const std::vector<std::string>& header = table.header();
  for (const std::string& pattern : choice.exclude) {
    if (std::ranges::none_of(header, [&](auto& name) { return matches_pattern(name, pattern); })) {
      refuse(
          "--exclude '{}' matches no feature. A pattern covers the whole name, such as '{}', "
          "and * stands for any text",
          pattern, header.back());
    }
  }
  const bool from_cellprofiler = std::ranges::contains(header, "ImageNumber");
  std::vector<size_t> features, counters;
  std::vector<std::string> texts, identifiers;
  for (const ColumnSample& sample : sample_columns(table)) {
    const std::string& name = header[sample.column];
    const bool forced = matches_any(name, choice.force), whole = !sample.has_fraction;
    if (matches_any(name, choice.exclude)) {
      if (forced) refuse("'{}' matches both --force and --exclude", name);
    } else if (forced) {
      features.push_back(sample.column);
    } else if (whole && sample.words > sample.whole_numbers.size()) {
      texts.push_back(name);
    } else if (is_bookkeeping_name(name, from_cellprofiler) || role_named(name) ||
               lower_case(name) == "id" || (whole && is_identifier_name(name))) {
      identifiers.push_back(name);
    } else {
      (whole && is_counter(sample.whole_numbers) ? counters : features).push_back(sample.column);
      if (name == "y") list.note("If the column 'y' is the label, add --column label=y.");
    }
  }
  // Every table has a feature, so these must be measurements in sorted order.
  if (features.empty()) {
    features.swap(counters);
    list.note_list("The only features look like counters of the rows", table.names_of(features));
  }
  identifiers.append_range(table.names_of(counters));
  list.note_list("Columns of text are not features", texts, 8);
  list.note_list(
      "Columns that identify, count or label rows, or are a tool's bookkeeping, are not features "
      "(--force NAME takes one back)",
      identifiers, 20);
  if (features.empty() && !choice.exclude.empty()) refuse("--exclude leaves no feature");
  if (features.empty()) {
    refuse("{}: there is no column of features. {}", table.header_place(),
           identifiers.empty() ? "For a list of images, leave out --table"
                               : "To use one of " + some_of(identifiers) + ", add --force NAME");
  }
  return features;
}

}  // namespace chromatex
