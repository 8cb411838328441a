#include "dataset/csv_layout.hpp"

#include <algorithm>
#include <optional>
#include <set>
#include <tuple>

#include "core/error.hpp"
#include "core/limits.hpp"
#include "dataset/numbers.hpp"
#include "dataset/vocabulary.hpp"

namespace chromatex {
namespace {

struct RowShape {
  int line = 0;
  size_t cells = 0;  // all of them
  size_t width = 0;  // up to the last that is filled
  std::string first_cell;
  size_t filled = 0;
  size_t numbers = 0;
  size_t roles = 0;
  bool names_path = false;
};

std::vector<RowShape> first_rows(const fs::path& file, char separator, int after_line,
                                 const DataOptions& options) {
  constexpr size_t most_rows = 100;
  std::vector<RowShape> rows;
  CsvReader reader(file, separator);
  NumberReader numbers(separator);
  try {
    for (size_t cells = 0;
         rows.size() < most_rows && cells < 4 * limits::columns && reader.next();) {
      if (reader.line() <= after_line) continue;
      RowShape& row = rows.emplace_back(reader.line(), reader.width(), reader.cells().size(),
                                        std::string(reader.cell(0)));
      for (size_t column = 0; column < row.width; ++column, ++cells) {
        const std::string_view name = column_name(reader, column);
        std::optional<RoleMatch> match = role_named(name);
        for (const auto& [role, given] : options.columns) {
          if (!name.empty() && name == given) match = {role, 0};
        }
        row.filled += !reader.cell(column).empty();
        row.numbers += column < 100 && numbers.read(reader.cell(column));
        row.roles += match.has_value();
        row.names_path |= match && match->role == Role::path && match->priority == 0;
      }
    }
  } catch (const Error&) {
    // Ignored: the separator may be the wrong one, and a real fault comes back in the full reading.
  }
  return rows;
}

/// Whether each row below the first has one more cell, and a different text in front.
bool starts_with_short_header(std::span<const RowShape> rows) {
  std::set<std::string_view> names;
  bool fills_last_cell = false;
  for (const RowShape& row : rows.subspan(1)) {
    if (row.cells != rows[0].cells + 1 || !names.insert(row.first_cell).second) return false;
    fills_last_cell |= row.width == row.cells;
  }
  return fills_last_cell;
}

/// The row with the most names of roles, if there is one.
std::optional<size_t> header_by_names(std::span<const RowShape> rows, size_t typical_width) {
  std::optional<size_t> best;
  size_t widest_above = 0;
  for (size_t k = 0; k < rows.size(); widest_above = std::max(widest_above, rows[k++].width)) {
    const RowShape& row = rows[k];
    // One such word may be data, such as a class called "mask", or part of a narrow title.
    const bool stands_out =
        row.width > std::max<size_t>(widest_above, 1) && row.width + 1 >= typical_width;
    if (!row.names_path && row.roles < (stands_out ? 1 : 2)) continue;
    if (!best ||
        std::pair(row.roles, row.width) > std::pair(rows[*best].roles, rows[*best].width)) {
      best = k;
    }
    if (starts_with_short_header(rows.subspan(k))) break;
  }
  return best;
}

/// The first row that is as wide as a typical one and at least half full.
size_t header_by_shape(std::span<const RowShape> rows, size_t typical_width) {
  for (size_t k = 0; k < rows.size(); ++k) {
    if (rows[k].width < typical_width || 2 * rows[k].filled < typical_width) continue;
    const bool is_data = k > 0 && rows[k].numbers > 0 && rows[k - 1].numbers == 0;
    return is_data && starts_with_short_header(rows.subspan(k - 1)) ? k - 1 : k;
  }
  return 0;
}

}  // namespace

std::string_view column_name(const CsvReader& header, size_t column) {
  std::string_view name = header.cell(column);
  // NumPy writes its header as a comment.
  if (column == 0 && name.starts_with("# ")) name = trimmed(name.substr(2));
  return name.starts_with("Unnamed: ") ? "" : without_formula_guard(name);
}

CsvLayout find_layout(const fs::path& file, const DataOptions& options) {
  // The comma comes last, since it may be a decimal mark.
  std::string separators = "\t;,";
  int hint_line = 0;
  if (LineReader lines(file); lines.next()) {
    const std::string_view hint = lines.text().substr(lines.text().starts_with('"'));
    if (hint.size() > 4 && lower_case(hint.substr(0, 4)) == "sep=" && int8_t(hint[4]) > 0) {
      separators = hint[4];
      hint_line = 1;
    }
  }

  CsvLayout best{separators.back(), hint_line + 1};
  std::tuple<size_t, size_t, bool> best_score{0, 0, false};
  for (const char separator : separators) {
    const std::vector<RowShape> rows = first_rows(file, separator, hint_line, options);
    if (rows.empty()) continue;
    std::vector<size_t> widths;
    for (const RowShape& row : rows) widths.push_back(row.width);
    std::ranges::sort(widths);
    const size_t typical = widths[widths.size() / 2];
    const std::optional<size_t> named = header_by_names(rows, typical);
    const size_t header = named ? *named : header_by_shape(rows, typical);
    // Names decide between separators. Without names, the first that gives columns wins.
    const auto score = named ? std::tuple(rows[header].roles, rows[header].width, separator == ',')
                             : std::tuple(size_t{0}, size_t{typical > 1}, false);
    if (score <= best_score) continue;
    best_score = score;
    best = {separator, rows[header].line, header > 0,
            starts_with_short_header(std::span(rows).subspan(header))};
  }
  return best;
}

}  // namespace chromatex
