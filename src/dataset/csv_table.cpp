#include "dataset/csv_table.hpp"

#include <algorithm>
#include <utility>

#include "core/error.hpp"
#include "core/limits.hpp"

namespace chromatex {

CsvTable::CsvTable(const fs::path& file, const DataOptions& options,
                   std::span<const std::string> features)
    : layout_(find_layout(file, options)), reader_(file, layout_.separator) {
  while (reader_.line() < layout_.header_line) {
    if (!reader_.next()) refuse("{} is empty", file.string());
  }
  layout_.header_line = reader_.line();
  header_.resize(layout_.has_row_names);
  for (size_t column = 0; column < reader_.cells().size(); ++column) {
    header_.emplace_back(column_name(reader_, column));
  }
  for (size_t column = 0; column < header_.size(); ++column) {
    if (!header_[column].empty()) others_.push_back(column);
    if (header_[column].empty() && !others_.empty()) unnamed_.push_back(column);
  }
  assign_given_roles(options);
  guess_roles(options, features);
  check_row_limit(file);
}

void CsvTable::assign_given_roles(const DataOptions& options) {
  std::vector<std::string> lower_header;
  for (const std::string& name : header_) lower_header.push_back(lower_case(name));
  for (const auto& [role, name] : options.columns) {
    roles_.erase(role);
    if (name.empty()) continue;
    const bool exact = std::ranges::contains(header_, name);
    const std::vector<std::string>& names = exact ? header_ : lower_header;
    const std::string wanted = exact ? name : lower_case(name);
    if (const auto count = std::ranges::count(names, wanted); count != 1) {
      refuse("{}: --column {}={} fits {} of the columns {}{}", header_place(),
             role_names[std::to_underlying(role)], name, count == 0 ? "none" : "several",
             some_of(header_, 12), count == 0 ? suggestion(name.substr(0, 60), lower_header) : "");
    }
    const size_t column = std::ranges::find(names, wanted) - names.begin();
    if (role == Role::group) group_columns_[column] = false;
    roles_[role] = column;
    std::erase(others_, column);
  }
}

void CsvTable::guess_roles(const DataOptions& options, std::span<const std::string> features) {
  std::map<std::pair<Role, int>, std::vector<size_t>> candidates;  // by role and priority
  for (const size_t column : others_) {
    const std::optional<RoleMatch> match = role_named(header_[column]);
    if (!match || std::ranges::contains(features, header_[column])) continue;
    if (std::ranges::contains(options.columns, match->role, &DataOptions::Column::role)) continue;
    if (match->role == Role::group) {
      group_columns_[column] = match->priority > 0;
      roles_[Role::group] = column;
    } else {
      candidates[{match->role, match->priority}].push_back(column);
    }
  }
  std::erase_if(others_, [&](size_t column) { return group_columns_.contains(column); });
  std::optional<Role> previous;
  for (const auto& [match, columns] : candidates) {
    const auto [role, priority] = match;
    if (std::exchange(previous, role) == role) continue;
    const std::string& role_name = role_names[std::to_underlying(role)];
    if (columns.size() > 1 && priority == 0) {
      refuse("{}: columns {} and {} are both called '{}'. Rename or remove one", header_place(),
             columns[0] + 1, columns[1] + 1, role_name);
    }
    if (columns.size() > 1) {
      notes_.push_back(
          std::format("Any of the columns {0} could be the {1}, so none is used. Choose one with "
                      "--column {1}=NAME.",
                      some_of(names_of(columns)), role_name));
      continue;
    }
    roles_[role] = columns[0];
    std::erase(others_, columns[0]);
    // A wrong guess at another role would stop the run, but one at the label would not show.
    if (priority == 0) continue;
    (role == Role::label ? notes_ : remarks_)
        .push_back(std::format("The column {} is the {}.", excerpt(name_of(role)), role_name));
  }
}

// Rows are counted before any is stored, if the file is large enough to hold too many.
void CsvTable::check_row_limit(const fs::path& file) const {
  const size_t shortest_row = std::max<size_t>(2, header_.size());
  if (reader_.lines().file_size() / shortest_row <= limits::rows) return;
  const std::string blank{' ', layout_.separator};
  size_t rows = 0;
  for (LineReader lines(file); lines.next();) {
    rows += lines.number() > layout_.header_line &&
            lines.text().find_first_not_of(blank) != std::string_view::npos;
    check_sample_limit(rows, lines.name());
  }
}

bool CsvTable::next() {
  // Files joined end to end repeat their header. A header of numbers could equal a row of data.
  const auto repeats_header = [&] {
    for (size_t column = layout_.has_row_names; column < header_.size(); ++column) {
      if (column_name(reader_, column - layout_.has_row_names) != header_[column]) return false;
    }
    return !roles_.empty();
  };
  while (reader_.next()) {
    if (!repeats_header()) return true;
  }
  return false;
}

std::string_view CsvTable::text(Role role) const {
  const auto found = roles_.find(role);
  if (found == roles_.end()) return {};
  const std::string_view cell = without_formula_guard(reader_.cell(found->second));
  const bool may_be_missing = role != Role::path && role != Role::label && role != Role::split;
  return may_be_missing && marks_missing(cell) ? "" : cell;
}

std::string_view CsvTable::summary_word() const {
  const auto filled = [](std::string_view cell) { return !trimmed(cell).empty(); };
  const std::string_view first = trimmed(*std::ranges::find_if(reader_.cells(), filled));
  const std::string_view path = text(Role::path), label = text(Role::label);
  // A row with a path of its own is a sample, even if its class is called Max.
  for (const std::string_view word : {path, path.empty() ? label : "", path.empty() ? first : ""}) {
    if (marks_summary(word)) return word;
  }
  return {};
}

std::optional<Sample> CsvTable::sample(SampleList& list) {
  if (const std::string word(summary_word()); !word.empty()) {
    summary_lines_[word].push_back(reader_.line());
  }
  size_t stray = reader_.cells().size() > header_.size() ? reader_.cells().size() - 1 : 0;
  for (const size_t column : unnamed_) {
    if (column >= reader_.cells().size()) break;
    if (!reader_.cell(column).empty()) stray = column;
  }
  if (stray > 0) {
    const char separator = layout_.separator;
    list.problem(reader_.line(),
                 std::format("{} is in column {}, which has no name in the header. Name the "
                             "column, or put quotes around a cell that holds {}",
                             excerpt(reader_.cell(stray)), stray + 1,
                             separator == '\t' ? "a tab" : excerpt({&separator, 1})));
    return std::nullopt;
  }
  return Sample{.path = std::string(text(Role::path)),
                .label = std::string(text(Role::label)),
                .mask = std::string(text(Role::mask)),
                .fold = std::string(text(Role::fold)),
                .annotations = std::string(text(Role::annotations)),
                .line = reader_.line()};
}

void CsvTable::add(Sample sample, SampleList& list) const {
  list.add(std::move(sample), text(Role::split));
  std::vector<GroupSource>& sources = list.group_sources();
  for (size_t k = 0; const auto& [column, by_name] : group_columns_) {
    if (k == sources.size()) sources.push_back({header_[column], by_name});
    const std::string_view cell = without_formula_guard(reader_.cell(column));
    sources[k++].values.emplace_back(marks_missing(cell) ? "" : cell);
  }
}

void CsvTable::finish(SampleList& list) const {
  if (layout_.has_title) {
    list.remark(std::format("The header is on line {}; what stands above it is ignored.",
                            layout_.header_line));
  }
  if (layout_.has_row_names) list.remark("The first cell of each row is taken for its name.");
  for (const std::string& remark : remarks_) list.remark(remark);
  for (const std::string& note : notes_) list.note("{}", note);
  std::vector<std::string> missing;
  for (const Role role : {Role::label, Role::split, Role::group, Role::mask}) {
    if (!has(role)) missing.push_back(role_names[std::to_underlying(role)]);
  }
  for (const size_t column : others_) {
    const std::string hint = header_[column].size() > 8 ? "" : suggestion(header_[column], missing);
    if (hint.empty()) continue;
    list.note("The column {} has no special meaning{}", excerpt(header_[column]), hint);
  }

  // A word that comes several times is a class, as "average" is beside "good".
  std::vector<int> lines;
  std::vector<std::string> words;
  for (const auto& [word, found] : summary_lines_) {
    if (found.size() > 1 && lower_case(word) != "subtotal") continue;
    lines.append_range(found);
    words.push_back(word);
  }
  std::ranges::sort(lines);
  list.remove_lines(lines);
  list.note_list("Rows that sum up others are left out", words);
}

std::vector<std::string> CsvTable::names_of(std::span<const size_t> columns) const {
  std::vector<std::string> names;
  for (const size_t column : columns) names.push_back(header_[column]);
  return names;
}

std::string CsvTable::header_place() const {
  return std::format("{}, line {}", reader_.lines().name(), layout_.header_line);
}

}  // namespace chromatex
