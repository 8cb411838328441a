#include "core/text.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>

namespace chromatex {
namespace {

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> older(b.size() + 1), above(b.size() + 1), row(b.size() + 1);
  std::iota(row.begin(), row.end(), size_t{0});
  for (size_t i = 1; i <= a.size(); ++i) {
    older.swap(above);
    above.swap(row);
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + (a[i - 1] != b[j - 1])});
      const bool swapped = i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1];
      if (swapped) row[j] = std::min(row[j], older[j - 2] + 1);
    }
  }
  return row.back();
}

// Apostrophes are skipped so that guarding can be undone for any text. Labels such as -1 are
// numbers to a spreadsheet, not formulas.
bool is_formula(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of('\''), text.size()));
  if (text.empty()) return false;
  if (text[0] == '+' || text[0] == '-') {
    return text.find_first_not_of("0123456789.", 1) != std::string_view::npos;
  }
  return text[0] == '=' || text[0] == '@' || text[0] == '\t' || text[0] == '\r';
}

}  // namespace

std::vector<std::string> split_text(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (size_t start = 0; start <= text.size();) {
    const size_t end = std::min(text.find(separator, start), text.size());
    parts.emplace_back(text.substr(start, end - start));
    start = end + 1;
  }
  return parts;
}

std::string joined(std::span<const std::string> texts, std::string_view separator) {
  return texts | std::views::join_with(separator) | std::ranges::to<std::string>();
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view space = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(space), text.size()));
  return text.substr(0, text.find_last_not_of(space) + 1);
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lower;
}

std::string suggestion(std::string_view mistyped, std::span<const std::string> known) {
  std::string best;
  size_t least = 2 + mistyped.size() / 4;
  for (const std::string& word : known) {
    const size_t distance = edit_distance(lower_case(mistyped), word);
    if (distance < least) {
      least = distance;
      best = word;
    }
  }
  return best.empty() ? "" : "; did you mean '" + best + "'?";
}

std::string csv_cell(std::string_view text) {
  std::string cell = is_formula(text) ? "'" : "";
  if (text.find_first_of(",;\"\t\r\n") == std::string_view::npos && trimmed(text) == text) {
    return cell.append(text);
  }
  for (char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
  return '"' + cell + '"';
}

std::string_view without_formula_guard(std::string_view cell) {
  return cell.starts_with('\'') && is_formula(cell) ? cell.substr(1) : cell;
}

}  // namespace chromatex
