#include "report/markup.hpp"

#include <boost/nowide/utf/convert.hpp>
#include <cmath>
#include <format>

namespace chromatex {
namespace {

template <class To, class From>
std::basic_string<To> recoded(std::basic_string_view<From> text) {
  return boost::nowide::utf::convert_string<To>(text.data(), text.data() + text.size());
}

bool is_unprintable(char32_t letter) {
  const bool control = letter < 0x20 || (letter >= 0x7F && letter < 0xA0);
  const bool turns_text =
      (letter >= 0x202A && letter <= 0x202E) || (letter >= 0x2066 && letter <= 0x2069);
  return control || turns_text || letter == 0xFFFE || letter == 0xFFFF;
}

double letter_width(char32_t letter) {
  const auto among = [&](std::u32string_view set) { return set.find(letter) != set.npos; };
  if (letter >= 0x2000 || letter < 0x20 || among(U"mwMW@%")) return 1;
  if (among(U" .,:;'/()-fijlrtI")) return 0.4;
  return (letter >= 'a' && letter <= 'z') || (letter >= '0' && letter <= '9') ? 0.64 : 0.8;
}

// How many letters from `first` on fit into `ems`.
template <class Iterator>
size_t letters_within(Iterator first, Iterator last, double ems) {
  size_t count = 0;
  for (; first != last && (ems -= letter_width(*first)) >= 0; ++first) ++count;
  return count;
}

}  // namespace

Markup::Markup(std::string_view text) {
  std::u32string safe;
  for (char32_t letter : recoded<char32_t>(text)) {
    switch (letter) {
      case '&':
        safe += U"&amp;";
        break;
      case '<':
        safe += U"&lt;";
        break;
      case '>':
        safe += U"&gt;";
        break;
      case '"':
        safe += U"&quot;";
        break;
      case '\t':
      case '\n':
      case '\r':
        safe += U' ';
        break;
      default:
        safe += is_unprintable(letter) ? U'\uFFFD' : letter;
    }
  }
  source_ = recoded<char, char32_t>(safe);
}

Markup Markup::trusted(std::string source) {
  Markup piece;
  piece.source_ = std::move(source);
  return piece;
}

Markup& Markup::operator+=(const Markup& more) {
  source_ += more.source_;
  return *this;
}

double width_in_ems(std::string_view text) {
  double ems = 0;
  for (char32_t letter : recoded<char32_t>(text)) ems += letter_width(letter);
  return ems;
}

std::string shortened(std::string_view text, double ems) {
  std::u32string letters = recoded<char32_t>(text);
  if (letters_within(letters.begin(), letters.end(), ems) < letters.size()) {
    const size_t head = letters_within(letters.begin(), letters.end(), (ems - 1) / 2);
    const size_t tail = letters_within(letters.rbegin(), letters.rend(), (ems - 1) / 2);
    letters = letters.substr(0, head) + U'…' + letters.substr(letters.size() - tail);
  }
  return recoded<char, char32_t>(letters);
}

std::string percent(std::optional<double> share, int decimals) {
  return share && std::isfinite(*share) ? std::format("{:.{}f}%", 100 * *share, decimals) : "–";
}

std::string with_commas(size_t number) {
  return number < 1000 ? std::to_string(number)
                       : std::format("{},{:03}", with_commas(number / 1000), number % 1000);
}

std::string counted(size_t number, std::string_view noun) {
  const char* ending = number == 1 ? "" : noun.ends_with('s') ? "es" : "s";
  return std::format("{} {}{}", with_commas(number), noun, ending);
}

}  // namespace chromatex
