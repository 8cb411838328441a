#include "core/text.hpp"

#include <fnmatch.h>
#include <utf8proc.h>

#include <algorithm>
#include <cctype>
#include <memory>
#include <numeric>
#include <ranges>

namespace chromatex {
namespace {

// Counts insertions, deletions, substitutions and swaps of neighbouring letters.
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
  if (text.empty() || (int8_t(text.front()) > ' ' && int8_t(text.back()) > ' ')) return text;
  for (size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view space : {" ", "\t", "\r", "\n", "\u00A0"}) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lower;
}

std::vector<std::string> words_of(std::string_view name) {
  enum Kind { mark, digit, upper, lower };
  std::vector<std::string> words;
  Kind before = mark;
  for (const uint8_t byte : name) {
    const Kind kind = std::isdigit(byte)                  ? digit
                      : std::isupper(byte)                ? upper
                      : std::islower(byte) || byte >= 128 ? lower
                                                          : mark;
    const bool continues = kind == before || (before == upper && kind == lower);
    if (kind != mark && !continues) words.emplace_back();
    if (kind != mark) words.back() += static_cast<char>(kind == upper ? std::tolower(byte) : byte);
    before = kind;
  }
  return words;
}

bool matches_pattern(const std::string& name, const std::string& pattern) {
  return name == pattern || fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
}

bool is_text(std::string_view bytes) {
  uint8_t unusual = 0;  // Zero and every byte outside ASCII set the top bit.
  for (const uint8_t byte : bytes) unusual |= byte | uint8_t(byte - 1);
  while (unusual >= 128 && !bytes.empty()) {
    int32_t code = 0;
    const auto length =
        utf8proc_iterate(reinterpret_cast<const uint8_t*>(bytes.data()), std::ssize(bytes), &code);
    if (length <= 0 || code == 0) return false;
    bytes.remove_prefix(length);
  }
  return true;
}

std::string composed(const std::string& text) {
  if (std::ranges::all_of(text, [](uint8_t byte) { return byte < 128; })) return text;
  const std::unique_ptr<uint8_t, void (*)(void*)> normal(
      utf8proc_NFC(reinterpret_cast<const uint8_t*>(text.c_str())), std::free);
  return normal ? reinterpret_cast<const char*>(normal.get()) : text;
}

std::string excerpt(std::string_view text) {
  size_t length = std::min<size_t>(text.size(), 200);
  while (length > 0 && length < text.size() && (text[length] & 0xC0) == 0x80) --length;
  std::string shown(text.substr(0, length));
  std::ranges::replace_if(shown, [](uint8_t byte) { return byte < ' '; }, ' ');
  return "'" + shown + (length < text.size() ? "...'" : "'");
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
