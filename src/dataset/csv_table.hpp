#pragma once

#include <map>
#include <string>
#include <vector>

#include "dataset/csv_layout.hpp"
#include "dataset/sample_list.hpp"

namespace chromatex {

/// A manifest or a feature table: a CSV file with a header, whose rows are samples.
class CsvTable {
 public:
  /// The columns named in `features` get no role.
  CsvTable(const fs::path& file, const DataOptions& options,
           std::span<const std::string> features = {});

  /// Moves to the next row of data.
  bool next();
  const CsvReader& row() const { return reader_; }
  /// The row's cell for a role, or an empty text.
  std::string_view text(Role role) const;
  /// The word by which the row may sum up others, such as Total, or an empty text.
  std::string_view summary_word() const;
  /// The row as a sample, with its paths as they are written. A row with a value outside the named
  /// columns gives a problem in `list`, and no sample.
  std::optional<Sample> sample(SampleList& list);
  /// Adds the sample of this row to `list`, with its side and its groups.
  void add(Sample sample, SampleList& list) const;
  /// Adds the notes on the header, and removes rows that sum up others. Call it after the last row.
  void finish(SampleList& list) const;

  bool has(Role role) const { return roles_.contains(role); }
  const std::string& name_of(Role role) const { return header_[roles_.at(role)]; }
  /// The named columns that have no role.
  const std::vector<size_t>& other_columns() const { return others_; }
  const std::vector<std::string>& header() const { return header_; }
  std::vector<std::string> names_of(std::span<const size_t> columns) const;
  const CsvLayout& layout() const { return layout_; }
  /// "FILE, line N", for a message about the header.
  std::string header_place() const;

 private:
  void assign_given_roles(const DataOptions& options);
  void guess_roles(const DataOptions& options, std::span<const std::string> features);
  void check_row_limit(const fs::path& file) const;

  CsvLayout layout_;
  CsvReader reader_;
  std::vector<std::string> header_;
  std::map<Role, size_t> roles_;
  std::map<size_t, bool> group_columns_;  // whether only its name suggests each
  std::vector<size_t> others_;
  std::vector<size_t> unnamed_;  // after the first named column; those before it are a row index
  std::vector<std::string> notes_, remarks_;
  std::map<std::string, std::vector<int>> summary_lines_;  // by their word, such as Total
};

}  // namespace chromatex
