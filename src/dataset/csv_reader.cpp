#include "dataset/csv_reader.hpp"

#include "core/error.hpp"
#include "core/limits.hpp"

namespace chromatex {

bool CsvReader::next() {
  while (lines_.next()) {
    line_ = lines_.number();
    cells_.clear();
    if (lines_.text().find('"') == std::string_view::npos) {
      split_plain_line();
    } else {
      parse_quoted_row();
    }
    width_ = cells_.size();
    while (!cells_.empty() && trimmed(cells_.back()).empty()) cells_.pop_back();
    if (!cells_.empty()) return true;
  }
  return false;
}

void CsvReader::check_width(size_t cells) const {
  constexpr size_t not_features = 16;
  if (cells > limits::columns + not_features) {
    refuse("{}, line {}: there are more columns than the limit of {}", lines_.name(), line_,
           limits::columns);
  }
}

// Most lines have no quotes, so their cells can point into the line without a copy.
void CsvReader::split_plain_line() {
  std::string_view rest = lines_.text();
  for (size_t end = 0; (end = rest.find(separator_)) != std::string_view::npos;) {
    cells_.emplace_back(rest.data(), end);
    rest.remove_prefix(end + 1);
    check_width(cells_.size());
  }
  cells_.push_back(rest);
}

std::string_view CsvReader::read_quoted_cell(std::string_view rest) {
  while (true) {
    const size_t quote = rest.find('"');
    unquoted_ += rest.substr(0, quote);
    if (quote == std::string_view::npos) {
      if (unquoted_.size() > LineReader::longest_line || !lines_.next()) break;
      unquoted_ += '\n';
      rest = lines_.text();
      continue;
    }
    rest.remove_prefix(quote + 1);
    const std::string_view after = without_padding(rest);
    if (after.empty() || after[0] == separator_) return after;
    if (rest[0] == '"') {
      rest.remove_prefix(1);
    } else if (lines_.number() != line_) {
      // A stray quote, as in 5" tile, is harmless within a line. Across lines it would swallow
      // rows.
      break;
    }
    unquoted_ += '"';
  }
  refuse(
      "{}, line {}: a quote is opened and not closed. Close it, and double any quote inside a cell",
      lines_.name(), line_);
}

std::string_view CsvReader::without_padding(std::string_view text) const {
  return text.substr(
      std::min(text.size(), text.find_first_not_of(separator_ == '\t' ? " " : " \t")));
}

void CsvReader::parse_quoted_row() {
  unquoted_.clear();
  ends_.clear();
  for (std::string_view rest = lines_.text();; rest.remove_prefix(1)) {
    rest = without_padding(rest);
    if (rest.starts_with('"')) {
      rest = read_quoted_cell(rest.substr(1));
    } else {
      const std::string_view cell = rest.substr(0, rest.find(separator_));
      unquoted_ += cell;
      rest.remove_prefix(cell.size());
    }
    ends_.push_back(unquoted_.size());
    check_width(ends_.size());
    if (rest.empty()) break;
  }
  size_t start = 0;
  for (const size_t end : ends_) {
    cells_.emplace_back(unquoted_.data() + start, end - start);
    start = end;
  }
}

}  // namespace chromatex
