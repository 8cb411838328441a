#include "dataset/csv_reader.hpp"

#include <csv.h>

#include "core/error.hpp"
#include "core/limits.hpp"
#include "core/text.hpp"

namespace chromatex {

std::string_view bare(std::string_view cell) {
  constexpr std::string_view no_break = "\xC2\xA0";
  if (cell.empty() || (int8_t(cell.front()) > ' ' && int8_t(cell.back()) > ' ')) return cell;
  for (size_t before = 0; before != cell.size();) {
    before = cell.size();
    cell = trimmed(cell);
    if (cell.starts_with(no_break)) cell.remove_prefix(no_break.size());
    if (cell.ends_with(no_break)) cell.remove_suffix(no_break.size());
  }
  return cell;
}

CsvReader::CsvReader(const fs::path& path, char separator)
    : lines_(path), separator_(separator), parser_(new csv_parser, [](csv_parser* parser) {
        csv_free(parser);
        delete parser;
      }) {
  csv_init(parser_.get(), 0);
  csv_set_delim(parser_.get(), separator);
  csv_set_blk_size(parser_.get(), size_t{1} << 20);
}

bool CsvReader::next() {
  while (lines_.next()) {
    line_ = lines_.number();
    cells_.clear();
    if (lines_.text().find('"') == std::string_view::npos) {
      split_plain_line();
    } else {
      parse_quoted_row();
    }
    while (!cells_.empty() && bare(cells_.back()).empty()) cells_.pop_back();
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

// Most of a large table has no quotes, and is cut in place rather than copied a byte at a time.
void CsvReader::split_plain_line() {
  std::string_view rest = lines_.text();
  for (size_t end = 0; (end = rest.find(separator_)) != std::string_view::npos;) {
    cells_.emplace_back(rest.data(), end);
    rest.remove_prefix(end + 1);
    check_width(cells_.size());
  }
  cells_.push_back(rest);
}

void CsvReader::parse_quoted_row() {
  const auto end_cell = [](void* text, size_t size, void* context) {
    auto& self = *static_cast<CsvReader*>(context);
    if (self.ends_.size() > 2 * limits::columns) return;
    self.unquoted_.append(static_cast<const char*>(text), size);
    self.ends_.push_back(self.unquoted_.size());
  };
  const auto end_row = [](int, void* self) { static_cast<CsvReader*>(self)->row_ended_ = true; };
  size_t fed = 0;
  const auto feed = [&](std::string_view text) {
    fed += text.size();
    return fed <= LineReader::longest_line && csv_parse(parser_.get(), text.data(), text.size(),
                                                        end_cell, end_row, this) == text.size();
  };

  unquoted_.clear();
  ends_.clear();
  row_ended_ = false;
  // A stray quote, as in 5" tile, is harmless within a line. Across lines it would swallow rows.
  csv_set_opts(parser_.get(), 0);
  while (!(feed(lines_.text()) && feed("\n") && row_ended_)) {
    if (csv_error(parser_.get()) != 0 || fed > LineReader::longest_line || !lines_.next()) {
      refuse(
          "{}, line {}: a quote is opened and not closed. Close it, and double any quote "
          "inside a cell",
          lines_.name(), line_);
    }
    csv_set_opts(parser_.get(), CSV_STRICT);
  }
  check_width(ends_.size());
  size_t start = 0;
  for (const size_t end : ends_) {
    cells_.emplace_back(unquoted_.data() + start, end - start);
    start = end;
  }
}

}  // namespace chromatex
