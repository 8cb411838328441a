#include "report/markup.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <ranges>

namespace chromatex {
namespace {

/// One character of a text: its code point and its UTF-8 bytes.
struct Letter {
  int32_t code = 0xFFFD;
  std::string_view bytes = "\uFFFD";
};

std::vector<Letter> letters_of(std::string_view text) {
  std::vector<Letter> letters;
  while (!text.empty()) {
    int32_t code = 0;
    const auto length =
        utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()), std::ssize(text), &code);
    letters.push_back(length > 0 ? Letter{code, text.substr(0, length)} : Letter{});
    text.remove_prefix(length > 0 ? length : 1);
  }
  return letters;
}

std::string_view escaped(const Letter& letter) {
  const int32_t code = letter.code;
  if (code == '&') return "&amp;";
  if (code == '<') return "&lt;";
  if (code == '>') return "&gt;";
  if (code == '"') return "&quot;";
  if (code == '\t' || code == '\n' || code == '\r') return " ";
  const bool reorders_text =
      (code >= 0x202A && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
  const bool not_xml =
      utf8proc_category(code) == UTF8PROC_CATEGORY_CC || code == 0xFFFE || code == 0xFFFF;
  return reorders_text || not_xml ? Letter().bytes : letter.bytes;
}

double letter_width(const Letter& letter) {
  const auto among = [&](std::string_view set) { return set.contains(letter.bytes); };
  if (letter.code >= 0x2000 || letter.code < 0x20 || among("mwMW@%")) return 1;
  if (among(" .,:;'/()-fijlrtI")) return 0.4;
  return among("0123456789abcdeghknopqsuvxyz") ? 0.64 : 0.8;
}

/// How many of the first letters fit into `ems`.
size_t letters_within(auto&& letters, double ems) {
  const auto overflows = [&](const Letter& letter) { return (ems -= letter_width(letter)) < 0; };
  return std::ranges::find_if(letters, overflows) - letters.begin();
}

}  // namespace

Markup::Markup(std::string_view text) {
  for (const Letter& letter : letters_of(text)) source_ += escaped(letter);
}

double width_in_ems(std::string_view text) {
  return std::ranges::fold_left(letters_of(text) | std::views::transform(letter_width), 0.0,
                                std::plus());
}

std::string shortened(std::string_view text, double ems) {
  std::vector<Letter> letters = letters_of(text);
  if (letters_within(letters, ems) < letters.size()) {
    const size_t head = letters_within(letters, (ems - 1) / 2);
    const size_t tail = letters_within(letters | std::views::reverse, (ems - 1) / 2);
    letters.insert(letters.erase(letters.begin() + head, letters.end() - tail), {U'…', "…"});
  }
  std::string kept;
  for (const Letter& letter : letters) kept += letter.bytes;
  return kept;
}

}  // namespace chromatex
