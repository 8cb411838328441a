#include "dataset/csv_table.hpp"

#include <algorithm>
#include <utility>

#include "core/error.hpp"
#include "core/limits.hpp"

namespace chromatex {

CsvTable::CsvTable(const fs::path& file, std::span<const std::string> features)
    : layout_(find_layout(file)), reader_(file, layout_.separator) {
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
  assign_roles(features);
  check_row_limit(file);
}

void CsvTable::assign_roles(std::span<const std::string> features) {
  std::map<std::pair<Role, int>, std::vector<size_t>> candidates;  // by role and priority
  for (const size_t column : others_) {
    const std::optional<RoleMatch> match = role_named(header_[column]);
    if (!match || std::ranges::contains(features, header_[column])) continue;
    candidates[{match->role, match->priority}].push_back(column);
  }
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
      notes_.push_back(std::format("Any of the columns {} could be the {}, so none is used.",
                                   some_of(names_of(columns)), role_name));
      continue;
    }
    roles_[role] = columns[0];
    std::erase(others_, columns[0]);
    if (priority == 0) continue;
    notes_.push_back(std::format("The column {} is the {}.", excerpt(name_of(role)), role_name));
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
                .group = std::string(text(Role::group)),
                .mask = std::string(text(Role::mask)),
                .fold = std::string(text(Role::fold)),
                .annotations = std::string(text(Role::annotations)),
                .line = reader_.line()};
}

void CsvTable::finish(SampleList& list) const {
  if (layout_.has_title) {
    list.remark(std::format("The header is on line {}; what stands above it is ignored.",
                            layout_.header_line));
  }
  if (layout_.has_row_names) list.remark("The first cell of each row is taken for its name.");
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
