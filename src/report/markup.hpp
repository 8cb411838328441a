#pragma once

#include <format>
#include <string>
#include <string_view>
#include <type_traits>

namespace chromatex {

/// A piece of HTML or SVG. Text is escaped on its way in, and tags come only from the literal
/// formats of markup(), so a user's words cannot become tags.
class Markup {
 public:
  Markup() = default;
  /// Invalid UTF-8, and characters that XML forbids or that reorder the text, become U+FFFD.
  Markup(std::string_view text);
  Markup(const std::string& text) : Markup(std::string_view(text)) {}
  Markup(const char* text) : Markup(std::string_view(text)) {}

  static Markup trusted(std::string source) {
    Markup piece;
    piece.source_ = std::move(source);
    return piece;
  }

  const std::string& source() const { return source_; }
  bool empty() const { return source_.empty(); }
  void operator+=(const Markup& more) { source_ += more.source_; }

 private:
  std::string source_;
};

template <class T>
using MarkupPiece = std::conditional_t<std::is_arithmetic_v<T>, T, std::string>;

template <class T>
MarkupPiece<T> markup_piece(const T& value) {
  if constexpr (std::is_arithmetic_v<T>) {
    return value;
  } else {
    return Markup(value).source();
  }
}

/// std::format that escapes every argument but numbers and Markup.
template <class... Args>
Markup markup(std::format_string<MarkupPiece<Args>...> format, const Args&... args) {
  return Markup::trusted(std::format(format, markup_piece(args)...));
}

/// A generous guess at the width of `text` in a sans-serif font, in ems.
double width_in_ems(std::string_view text);

/// Cuts the middle out of a text that is wider than `ems`, since names tend to differ at their
/// ends.
std::string shortened(std::string_view text, double ems = 32);

}  // namespace chromatex
