#include "dataset/table.hpp"

#include <algorithm>
#include <format>
#include <set>
#include <unordered_map>

#include "core/error.hpp"
#include "core/limits.hpp"
#include "core/text.hpp"
#include "dataset/csv_table.hpp"
#include "dataset/numbers.hpp"

namespace chromatex {
namespace {

std::string describe_column(const CsvTable& sheet, size_t column) {
  return std::format("column {} ({})", column + 1, excerpt(sheet.header()[column]));
}

// pandas names columns 0, 1, 2, ... by default. Any other row of numbers is data.
bool lacks_header(const CsvTable& sheet) {
  if (sheet.has(CsvTable::path) || sheet.has(CsvTable::label)) return false;
  NumberReader numbers(sheet.separator());
  size_t count = 0;
  bool counts_up = true;
  for (const size_t column : sheet.other_columns()) {
    const std::optional<double> value = numbers.read(sheet.header()[column], 0, 0);
    counts_up &= value == double(count);
    count += value.has_value();
  }
  return 2 * count > sheet.other_columns().size() && !counts_up;
}

// Remarks and names cannot be features. The first rows decide, so that both readings agree.
std::vector<size_t> find_text_columns(const fs::path& csv) {
  constexpr int rows_that_decide = 1000;
  CsvTable sheet(csv);
  NumberReader numbers(sheet.separator());
  std::vector<size_t> columns = sheet.other_columns();
  std::vector<bool> has_words(sheet.header().size());
  for (int row = 0; row < rows_that_decide && !columns.empty() && sheet.next(); ++row) {
    std::erase_if(columns, [&](size_t column) {
      const std::string_view cell = sheet.row().cell(column);
      if (cell.empty()) return false;
      if (numbers.read(cell, 0, 0)) return true;
      if (NumberReader::is_words(cell)) has_words[column] = true;
      return false;
    });
  }
  std::erase_if(columns, [&](size_t column) { return !has_words[column]; });
  return columns;
}

std::vector<std::string> feature_names(const CsvTable& sheet, const fs::path& csv,
                                       SampleList& list) {
  const auto refuse_header = [&](std::string_view cause) {
    refuse("{}, line {}: {}", csv.string(), sheet.header_line(), cause);
  };
  if (sheet.other_columns().empty()) {
    refuse_header("there is no column of features. For a list of images, leave out --table");
  }
  if (sheet.other_columns().size() > limits::columns) {
    refuse_header(std::format("there are more columns than the limit of {}", limits::columns));
  }

  if (lacks_header(sheet))
    refuse_header("the table starts with numbers. Add a header with a name for every column");

  static const std::set<std::string> suspects{"id",    "index",  "row", "fold",
                                              "class", "target", "y",   "category"};
  std::vector<std::string> names;
  std::unordered_map<std::string_view, size_t> columns;
  for (const size_t column : sheet.other_columns()) {
    const std::string& name = sheet.header()[column];
    names.push_back(name);
    if (const auto [first, is_new] = columns.emplace(name, column); !is_new) {
      list.problem(sheet.header_line(),
                   std::format("columns {} and {} are both called {}. Rename or remove one",
                               first->second + 1, column + 1, excerpt(name)));
    } else if (suspects.contains(lower_case(name))) {
      list.note(
          std::format("{} is read as a feature. If it is not one, remove it, or call it "
                      "path, label or group",
                      describe_column(sheet, column)));
    }
  }
  return names;
}

/// The first faults among a table's values, and how many there are.
class CellFaults {
 public:
  explicit CellFaults(const CsvTable& sheet) : sheet_(sheet) {}

  /// Line 0 stands for the whole column.
  void add(int line, size_t column, const std::function<std::string()>& cause) {
    if (++count_ > most_shown) return;
    shown_.push_back(std::format("{}, {}{}: {}", sheet_.row().lines().name(),
                                 line > 0 ? std::format("line {}, ", line) : "",
                                 describe_column(sheet_, column), cause()));
  }
  bool empty() const { return count_ == 0; }
  std::vector<std::string> messages() const {
    std::vector<std::string> all = shown_;
    if (count_ > most_shown) all.push_back(std::format("and {} more", count_ - most_shown));
    return all;
  }

 private:
  static constexpr size_t most_shown = 20;
  const CsvTable& sheet_;
  std::vector<std::string> shown_;
  size_t count_ = 0;
};

template <class Take>
void read_row(const CsvTable& sheet, NumberReader& numbers, CellFaults& faults, Take take) {
  const int line = sheet.row().line();
  size_t feature = 0;
  for (const size_t column : sheet.other_columns()) {
    const std::string_view cell = sheet.row().cell(column);
    if (const std::optional<double> value = numbers.read(cell, line, column)) {
      take(feature, *value);
    } else {
      faults.add(line, column, [&] { return NumberReader::fault(cell); });
    }
    ++feature;
  }
}

}  // namespace

TableOutline outline_table(const fs::path& csv) {
  CsvTable sheet(csv);
  SampleList list(csv.parent_path(), csv.string());
  sheet.add_notes(list);
  const std::vector<size_t> text_columns = find_text_columns(csv);
  if (!text_columns.empty()) {
    list.note(
        std::format("columns of text are ignored, unless called path, label, split or group: {}",
                    sheet.names_of(text_columns)));
  }

  sheet.ignore(text_columns);
  std::vector<std::string> names = feature_names(sheet, csv, list);
  for (size_t row = 1; sheet.next(); ++row) {
    if (!sheet.check_row(list)) continue;
    Sample sample = sheet.sample();
    if (const size_t last = sheet.other_columns().back(); sheet.row().cells().size() <= last) {
      list.problem(sample.line, std::format("the row ends early: {} is empty. Fill it in, or "
                                            "remove the row",
                                            describe_column(sheet, last)));
      continue;
    }
    // One row shows most faults of a whole column, before any long work.
    if (row == 1) {
      NumberReader numbers(sheet.separator());
      CellFaults faults(sheet);
      read_row(sheet, numbers, faults, [](size_t, double) {});
      for (const std::string& fault : faults.messages()) list.problem(0, fault);
    }
    if (sample.path.empty()) sample.path = std::format("row {}", row);
    list.add(std::move(sample), sheet.text(CsvTable::split));
  }
  using enum SampleList::Repeats;
  return {std::move(list).finish(sheet.has(CsvTable::path) ? same_source : impossible),
          std::move(names)};
}

void read_table(const fs::path& csv,
                const std::function<void(size_t row, std::span<const float> values)>& take) {
  CsvTable sheet(csv);
  sheet.ignore(find_text_columns(csv));
  NumberReader numbers(sheet.separator());
  CellFaults faults(sheet);
  std::vector<float> values(sheet.other_columns().size());
  std::vector<ColumnPrecision> precision(values.size());
  for (size_t row = 0; sheet.next(); ++row) {
    read_row(sheet, numbers, faults, [&](size_t feature, double value) {
      values[feature] = float(value);
      precision[feature].add(value);
    });
    if (faults.empty()) take(row, values);
  }

  if (const auto cell = numbers.ambiguous()) {
    faults.add(cell->line, cell->column, [&] {
      return std::format(
          "{} is ambiguous: its mark may be decimal, or group thousands. Save the "
          "table with decimal points, no thousands separators, and commas between "
          "columns",
          excerpt(cell->text));
    });
  }
  for (size_t feature = 0; feature < values.size(); ++feature) {
    if (!precision[feature].is_lost()) continue;
    faults.add(0, sheet.other_columns()[feature], [&] {
      return std::format(
          "the values, from {} to {}, differ too little for the 32-bit floats that "
          "hold features. Subtract the column's mean, or rescale it",
          precision[feature].least(), precision[feature].most());
    });
  }
  if (!faults.empty()) refuse("{}", joined(faults.messages(), "\n"));
}

}  // namespace chromatex
