#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "dataset/text_file.hpp"

namespace chromatex {

/// Without spaces at either end, no-break spaces included.
std::string_view bare(std::string_view cell);

/// Streams the rows of a CSV file that are not blank.
class CsvReader {
 public:
  CsvReader(const fs::path& path, char separator);

  bool next();
  /// Unquoted, but not trimmed, up to the last that is not blank. Valid until next().
  std::span<const std::string_view> cells() const { return cells_; }
  /// Trimmed, and empty past the row's end.
  std::string_view cell(size_t column) const {
    return column < cells_.size() ? bare(cells_[column]) : std::string_view();
  }
  /// Where the row begins.
  int line() const { return line_; }
  const LineReader& lines() const { return lines_; }

 private:
  void split_plain_line();
  void parse_quoted_row();
  /// From after the opening quote. Returns what follows the cell, on the line where it ends.
  std::string_view read_quoted_cell(std::string_view rest);
  std::string_view without_padding(std::string_view text) const;
  void check_width(size_t cells) const;

  LineReader lines_;
  char separator_;
  std::string unquoted_;
  std::vector<size_t> ends_;  // of the cells in unquoted_
  std::vector<std::string_view> cells_;
  int line_ = 0;
};

}  // namespace chromatex
