#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "dataset/dataset.hpp"
#include "dataset/numbers.hpp"

namespace chromatex {

/// The user's say in which columns of a table are features.
struct FeatureChoice {
  std::vector<std::string> force = {};    // patterns of columns that are features despite any doubt
  std::vector<std::string> exclude = {};  // patterns of columns that are not read
  std::vector<std::string> only = {};     // if given, exactly these names, as a model needs them
};

/// Where in a CSV file the features are.
struct TableLayout {
  char separator = ',';
  std::vector<std::string> names;
  std::vector<size_t> columns;  // one for each name
  std::vector<int> lines;       // one for each sample

  static auto fields(auto& self) {
    return std::tie(self.separator, self.names, self.columns, self.lines);
  }
};

/// A CSV of ready-made features, without its values.
struct TableOutline {
  Dataset dataset;  // without a path column, rows are called "row 1", "row 2", ...
  TableLayout layout;
};

/// Reads the samples, and chooses the columns that are features: those of numbers that neither
/// identify rows nor are a tool's bookkeeping.
TableOutline outline_table(const fs::path& csv, const DataOptions& options = {},
                           const FeatureChoice& choice = {});

/// How far read_table() has come, with what it has learned of the columns.
struct TableCursor {
  size_t row = 0;
  NumberReader numbers{','};
  std::vector<ColumnPrecision> precision;

  /// Adds what another reader has learned of the rows that follow.
  void append(const TableCursor& later);

  static auto fields(auto& self) { return std::tie(self.row, self.numbers, self.precision); }
};

/// Reads the file again, and passes the finite values of each sample in turn. Bad values are
/// refused together after the last row, so the caller must keep nothing if this throws. With a
/// `cursor`, it starts there, and keeps it up to date.
void read_table(const fs::path& csv, const TableLayout& layout,
                const std::function<void(size_t row, std::span<const float> values)>& take,
                TableCursor* cursor = nullptr);

}  // namespace chromatex
