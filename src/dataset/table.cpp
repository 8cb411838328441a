#include "dataset/table.hpp"

#include <algorithm>
#include <unordered_map>

#include "core/error.hpp"
#include "core/limits.hpp"
#include "dataset/feature_columns.hpp"
#include "dataset/numbers.hpp"

namespace chromatex {
namespace {

// pandas names columns 0, 1, 2, ... by default. Any other row of numbers is data.
bool lacks_header(const CsvTable& table) {
  if (table.has(Role::path) || table.has(Role::label)) return false;
  NumberReader numbers(table.layout().separator);
  size_t count = 0;
  bool counts_up = true;
  for (const size_t column : table.other_columns()) {
    const std::optional<double> value = numbers.read(table.header()[column]);
    counts_up &= value == double(count);
    count += value.has_value();
  }
  return 2 * count > table.other_columns().size() && !counts_up;
}

std::string describe_column(const TableLayout& layout, size_t feature) {
  return std::format("column {} ({})", layout.columns[feature] + 1, excerpt(layout.names[feature]));
}

/// Reads the values of rows, and gathers the first faults among them.
class ValueReader {
 public:
  ValueReader(const fs::path& csv, const TableLayout& layout, TableCursor& cursor)
      : file_(csv.string()),
        layout_(layout),
        numbers_(cursor.numbers),
        values_(layout.names.size()),
        precision_(cursor.precision) {
    if (cursor.row == 0) numbers_ = NumberReader(layout.separator);
    precision_.resize(values_.size());
  }

  std::span<const float> read(const CsvReader& row) {
    for (size_t feature = 0; feature < values_.size(); ++feature) {
      const std::string_view cell = row.cell(layout_.columns[feature]);
      if (const std::optional<double> value = numbers_.read(cell, row.line(), feature)) {
        values_[feature] = float(*value);
        precision_[feature].add(*value);
      } else if (++fault_count_ <= most_shown) {
        add_fault(row.line(), feature, NumberReader::fault(cell));
      }
    }
    return values_;
  }

  /// Adds the faults that show only when all rows are read.
  void check_columns() {
    if (fault_count_ > most_shown) {
      faults_.push_back(std::format("and {} more", fault_count_ - most_shown));
    }
    if (const auto cell = numbers_.ambiguous()) {
      add_fault(cell->line, cell->column,
                excerpt(cell->text) +
                    " is ambiguous: its mark may be decimal, or group thousands. Save the table "
                    "with decimal points, no thousands separators, and commas between columns");
    }
    for (size_t feature = 0; feature < values_.size() && faults_.size() < most_shown; ++feature) {
      if (!precision_[feature].is_lost()) continue;
      add_fault(0, feature,
                std::format("the values, from {} to {}, differ too little for the 32-bit floats "
                            "that hold features. Subtract the column's mean, or rescale it",
                            precision_[feature].least(), precision_[feature].most()));
    }
  }

  const std::vector<std::string>& faults() const { return faults_; }

 private:
  static constexpr size_t most_shown = 20;

  /// Line 0 stands for the whole column.
  void add_fault(int line, size_t feature, const std::string& cause) {
    faults_.push_back(std::format("{}, {}{}: {}", file_,
                                  line > 0 ? std::format("line {}, ", line) : "",
                                  describe_column(layout_, feature), cause));
  }

  std::string file_;
  const TableLayout& layout_;
  NumberReader& numbers_;
  std::vector<float> values_;
  std::vector<ColumnPrecision>& precision_;
  std::vector<std::string> faults_;
  size_t fault_count_ = 0;
};

TableLayout find_features(const fs::path& csv, const FeatureChoice& choice, SampleList& list) {
  CsvTable table(csv, list.options(), choice.only);
  if (table.other_columns().size() > limits::columns) {
    refuse("{}: there are more columns than the limit of {}", table.header_place(),
           limits::columns);
  }
  if (lacks_header(table)) {
    refuse("{}: the table starts with numbers. Add a header with a name for every column",
           table.header_place());
  }
  const std::vector<size_t> columns = choose_feature_columns(table, choice, list);
  std::unordered_map<std::string_view, size_t> firsts;
  for (const size_t column : columns) {
    const auto [first, is_new] = firsts.emplace(table.header()[column], column);
    if (is_new) continue;
    list.problem(table.layout().header_line,
                 std::format("columns {} and {} are both called {}. Rename or remove one",
                             first->second + 1, column + 1, excerpt(first->first)));
  }
  return {table.layout().separator, table.names_of(columns), columns, {}};
}

}  // namespace

TableOutline outline_table(const fs::path& csv, const DataOptions& options,
                           const FeatureChoice& choice) {
  SampleList list(csv.parent_path(), csv.string(), options);
  TableLayout layout = find_features(csv, choice, list);
  CsvTable table(csv, list.options(), choice.only);
  if (!options.group_pattern.empty() && !table.has(Role::path)) {
    refuse("{}: --group-pattern needs a column of paths. Name one with --column path=NAME",
           table.header_place());
  }
  for (size_t row = 1; table.next(); ++row) {
    std::optional<Sample> sample = table.sample(list);
    if (!sample) continue;
    if (table.row().cells().size() <= layout.columns.back()) {
      list.problem(sample->line,
                   std::format("the row ends early: {} is empty. Fill it in, or remove the row",
                               describe_column(layout, layout.columns.size() - 1)));
      continue;
    }
    // One row shows most faults of a whole column, before any long work.
    if (row == 1 && table.summary_word().empty()) {
      TableCursor start;
      ValueReader values(csv, layout, start);
      values.read(table.row());
      for (const std::string& fault : values.faults()) list.problem(0, fault);
    }
    if (sample->path.empty()) sample->path = std::format("row {}", row);
    table.add(std::move(*sample), list);
  }
  table.finish(list);
  // Tools that measure objects name the image in each row, and its objects may differ in class.
  Dataset dataset = std::move(list).finish(!table.has(Role::path) ? Repeats::unchecked
                                           : lower_case(table.name_of(Role::path)) == "path"
                                               ? Repeats::share_group
                                               : Repeats::share_group_with_any_labels);
  for (const Sample& sample : dataset.samples) layout.lines.push_back(sample.line);
  return {std::move(dataset), std::move(layout)};
}

void TableCursor::append(const TableCursor& later) {
  row = later.row;
  numbers.append(later.numbers);
  for (size_t k = 0; k < std::min(precision.size(), later.precision.size()); ++k)
    precision[k].append(later.precision[k]);
}

void read_table(const fs::path& csv, const TableLayout& layout,
                const std::function<void(size_t row, std::span<const float> values)>& take,
                TableCursor* cursor) {
  TableCursor start;
  if (cursor == nullptr) cursor = &start;
  CsvReader reader(csv, layout.separator);
  ValueReader values(csv, layout, *cursor);
  while (cursor->row < layout.lines.size()) {
    const size_t row = cursor->row++;
    while (reader.line() < layout.lines[row] && reader.next()) continue;
    if (reader.line() != layout.lines[row]) refuse("{} changed while the job ran", csv.string());
    const std::span<const float> read = values.read(reader);
    if (values.faults().empty()) take(row, read);
  }
  values.check_columns();
  if (!values.faults().empty()) refuse("{}", joined(values.faults(), "\n"));
}

}  // namespace chromatex
