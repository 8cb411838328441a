#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/text.hpp"
#include "dataset/line_reader.hpp"

namespace chromatex {

/// Streams the rows of a CSV file that are not blank.
class CsvReader {
 public:
  CsvReader(const fs::path& path, char separator) : lines_(path), separator_(separator) {}

  bool next();
  /// The cells up to the last that is not blank, unquoted. They are valid until next().
  std::span<const std::string_view> cells() const { return cells_; }
  /// A cell without its padding. It is empty past the row's end.
  std::string_view cell(size_t column) const {
    return column < cells_.size() ? trimmed(cells_[column]) : std::string_view();
  }
  /// The number of cells, blank ones at the end included.
  size_t width() const { return width_; }
  /// The line on which the row begins.
  int line() const { return line_; }
  const LineReader& lines() const { return lines_; }

 private:
  void split_plain_line();
  void parse_quoted_row();
  /// `rest` follows the opening quote. Returns the text that follows the closing one.
  std::string_view read_quoted_cell(std::string_view rest);
  std::string_view without_padding(std::string_view text) const;
  void check_width(size_t cells) const;

  LineReader lines_;
  char separator_;
  std::string unquoted_;
  std::vector<size_t> ends_;  // of the cells in unquoted_
  std::vector<std::string_view> cells_;
  size_t width_ = 0;
  int line_ = 0;
};

}  // namespace chromatex
