#pragma once

#include <array>
#include <string>
#include <vector>

#include "dataset/csv_reader.hpp"
#include "dataset/sample_list.hpp"

namespace chromatex {

/// A manifest or a feature table: a CSV file with a header, which may stand below a title.
class CsvTable {
 public:
  /// The columns that describe a sample.
  enum Role { path, label, split, group, mask };
  static const std::vector<std::string>& role_names();

  explicit CsvTable(const fs::path& file);

  /// Moves to the next row of data.
  bool next();
  const CsvReader& row() const { return reader_; }
  /// The row as a sample, with its paths as they are written.
  Sample sample() const;
  std::string_view text(Role role) const;
  /// Whether the row keeps to the named columns. If not, `list` is told.
  bool check_row(SampleList& list) const;

  bool has(Role role) const { return roles_[role] != absent; }
  /// The named columns that have no role.
  const std::vector<size_t>& other_columns() const { return others_; }
  /// Takes some of those, given in order, out of that list.
  void ignore(const std::vector<size_t>& columns);
  const std::vector<std::string>& header() const { return header_; }
  /// The first few, for a message.
  std::string names_of(const std::vector<size_t>& columns) const;
  int header_line() const { return layout_.header_line; }
  char separator() const { return layout_.separator; }
  /// Tells `list` of skipped titles, and of names that nearly have a role.
  void add_notes(SampleList& list) const;

  struct Layout {
    char separator = ',';
    int header_line = 0;
  };

 private:
  static constexpr size_t absent = -1;

  void read_header();
  void check_row_limit(const fs::path& file) const;

  Layout layout_;
  CsvReader reader_;
  int titles_ = 0;
  std::vector<std::string> header_;
  std::array<size_t, 5> roles_{absent, absent, absent, absent, absent};
  std::vector<size_t> others_;
  std::vector<size_t> unnamed_;  // after the first named one; those before it are a row index
};

}  // namespace chromatex
