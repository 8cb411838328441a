#include "dataset/csv_table.hpp"

#include <algorithm>
#include <format>
#include <optional>
#include <tuple>

#include "core/error.hpp"
#include "core/limits.hpp"
#include "core/text.hpp"

namespace chromatex {
namespace {

// NumPy writes its header as a comment, and pandas calls an index that it read back "Unnamed: 0".
std::string_view column_name(const CsvReader& row, size_t column) {
  std::string_view name = row.cell(column);
  if (column == 0 && name.starts_with("# ")) name = bare(name.substr(2));
  return name.starts_with("Unnamed: ") ? "" : without_formula_guard(name);
}

std::optional<CsvTable::Role> role_of(std::string_view name) {
  if (name.size() > 5) return std::nullopt;
  const auto& names = CsvTable::role_names();
  const auto found = std::ranges::find(names, lower_case(name));
  if (found == names.end()) return std::nullopt;
  return CsvTable::Role(found - names.begin());
}

struct RowShape {
  int line = 0;
  size_t width = 0;
  size_t filled = 0;
  size_t roles = 0;
  bool names_path = false;
};

std::vector<RowShape> first_rows(const fs::path& file, char separator, int after_line) {
  constexpr size_t most_rows = 100;
  constexpr size_t most_cells = 4 * limits::columns;
  std::vector<RowShape> rows;
  CsvReader reader(file, separator);
  try {
    for (size_t cells = 0; rows.size() < most_rows && cells < most_cells && reader.next();) {
      if (reader.line() <= after_line) continue;
      RowShape& row = rows.emplace_back(RowShape{reader.line(), reader.cells().size()});
      for (size_t column = 0; column < reader.cells().size(); ++column, ++cells) {
        const auto role = role_of(column_name(reader, column));
        row.filled += !reader.cell(column).empty();
        row.roles += role.has_value();
        row.names_path |= role == CsvTable::path;
      }
    }
  } catch (const Error&) {
    // The separator may be the wrong one. A real fault comes back when the file is read.
  }
  return rows;
}

// The header is the row with the most role names. Where there are none, it is the first row that
// is as wide as a typical one, and at least half full.
CsvTable::Layout find_layout(const fs::path& file) {
  // The comma comes last, since it may be a decimal mark.
  std::vector<char> separators{'\t', ';', ','};
  int hint_line = 0;
  if (LineReader lines(file); lines.next()) {
    std::string_view hint = lines.text();
    if (hint.starts_with('"')) hint.remove_prefix(1);
    if (hint.size() > 4 && lower_case(hint.substr(0, 4)) == "sep=" && int8_t(hint[4]) > 0) {
      separators.assign(1, hint[4]);
      hint_line = 1;
    }
  }

  CsvTable::Layout by_shape{separators.back(), hint_line + 1}, by_names;
  bool shape_found = false;
  std::tuple<size_t, size_t, bool> best{0, 0, false};
  for (const char separator : separators) {
    std::vector<RowShape> rows = first_rows(file, separator, hint_line);
    if (rows.empty()) continue;
    size_t widest_above = 0;
    for (const RowShape& row : rows) {
      // One such word below a row as wide is data: a class may be called "mask".
      const bool header = row.names_path || row.roles > 1 ||
                          (row.roles == 1 && row.width > std::max<size_t>(widest_above, 1));
      const std::tuple score{row.roles, row.width, separator == ','};
      if (header && score > best) {
        best = score;
        by_names = {separator, row.line};
      }
      widest_above = std::max(widest_above, row.width);
    }

    std::vector<RowShape> sorted = rows;
    std::ranges::sort(sorted, {}, &RowShape::width);
    const size_t typical = sorted[sorted.size() / 2].width;
    if (shape_found || typical < 2) continue;
    const auto full = [&](const RowShape& row) {
      return row.width >= typical && 2 * row.filled >= typical;
    };
    const auto first_full = std::ranges::find_if(rows, full);
    by_shape = {separator, (first_full == rows.end() ? rows.front() : *first_full).line};
    shape_found = true;
  }
  return by_names.header_line > 0 ? by_names : by_shape;
}

}  // namespace

const std::vector<std::string>& CsvTable::role_names() {
  static const std::vector<std::string> names{"path", "label", "split", "group", "mask"};
  return names;
}

CsvTable::CsvTable(const fs::path& file)
    : layout_(find_layout(file)), reader_(file, layout_.separator) {
  for (;; titles_ += !lower_case(reader_.cell(0)).starts_with("sep=")) {
    if (!reader_.next()) refuse("{} is empty", file.string());
    if (reader_.line() >= layout_.header_line) break;
  }
  layout_.header_line = reader_.line();
  read_header();
  check_row_limit(file);
}

void CsvTable::read_header() {
  bool named_before = false;
  for (size_t column = 0; column < reader_.cells().size(); ++column) {
    const std::string& name = header_.emplace_back(column_name(reader_, column));
    if (name.empty()) {
      if (named_before) unnamed_.push_back(column);
      continue;
    }
    named_before = true;
    const auto role = role_of(name);
    if (!role) {
      others_.push_back(column);
    } else if (has(*role)) {
      refuse("{}, line {}: columns {} and {} are both called '{}'. Rename or remove one",
             reader_.lines().name(), header_line(), roles_[*role] + 1, column + 1,
             role_names()[*role]);
    } else {
      roles_[*role] = column;
    }
  }
}

// Counts before any row is stored, where the file is large enough to hold too many.
void CsvTable::check_row_limit(const fs::path& file) const {
  const size_t shortest_row = std::max<size_t>(2, header_.size());
  if (reader_.lines().file_size() / shortest_row <= limits::rows) return;
  const std::string blank{' ', separator()};
  size_t rows = 0;
  for (LineReader lines(file); lines.next();) {
    rows += lines.number() > header_line() &&
            lines.text().find_first_not_of(blank) != std::string_view::npos;
    check_sample_limit(rows, lines.name());
  }
}

void CsvTable::ignore(const std::vector<size_t>& columns) {
  std::erase_if(others_,
                [&](size_t column) { return std::ranges::binary_search(columns, column); });
}

bool CsvTable::next() {
  // Files joined end to end repeat their header. A header of numbers could equal a row of data.
  const auto repeats_header = [&] {
    for (size_t column = 0; column < header_.size(); ++column) {
      if (column_name(reader_, column) != header_[column]) return false;
    }
    return has(path) || has(label);
  };
  while (reader_.next()) {
    if (!repeats_header()) return true;
  }
  return false;
}

std::string_view CsvTable::text(Role role) const {
  return without_formula_guard(reader_.cell(roles_[role]));
}

Sample CsvTable::sample() const {
  return {.path = std::string(text(path)),
          .label = std::string(text(label)),
          .group = std::string(text(group)),
          .mask = std::string(text(mask)),
          .line = reader_.line()};
}

bool CsvTable::check_row(SampleList& list) const {
  size_t stray = reader_.cells().size() > header_.size() ? reader_.cells().size() - 1 : absent;
  for (const size_t column : unnamed_) {
    if (column >= reader_.cells().size()) break;
    if (!reader_.cell(column).empty()) stray = column;
  }
  if (stray == absent) return true;
  list.problem(reader_.line(),
               std::format("{} is in column {}, which has no name in the header. Name the column, "
                           "or put quotes around a cell that holds {}",
                           excerpt(reader_.cell(stray)), stray + 1,
                           separator() == '\t' ? "a tab" : excerpt({&layout_.separator, 1})));
  return false;
}

std::string CsvTable::names_of(const std::vector<size_t>& columns) const {
  constexpr size_t most = 8;
  std::vector<std::string> names;
  for (const size_t column : columns) {
    names.push_back(names.size() < most ? excerpt(header_[column]) : "...");
    if (names.size() > most) break;
  }
  return joined(names, ", ");
}

void CsvTable::add_notes(SampleList& list) const {
  if (titles_ > 0) {
    list.note(
        std::format("the header is on line {}; what stands above it is ignored", header_line()));
  }
  std::vector<std::string> missing;
  for (const Role role : {label, split, group, mask}) {
    if (!has(role)) missing.push_back(role_names()[role]);
  }
  for (const size_t column : others_) {
    if (header_[column].size() > 8) continue;
    const std::string hint = suggestion(header_[column], missing);
    if (hint.empty()) continue;
    list.note(
        std::format("the column {} has no special meaning{}", excerpt(header_[column]), hint));
  }
}

}  // namespace chromatex
