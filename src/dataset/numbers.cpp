#include "dataset/numbers.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <format>

#include "core/text.hpp"
#include "dataset/vocabulary.hpp"

namespace chromatex {
namespace {

// A double of this size or more rounds to a float's infinity.
constexpr double float_overflow = 0x1.ffffffp127;

// The characters that spreadsheets format numbers with, two kinds of no-break space included.
constexpr std::string_view numeric_signs = "0123456789+-.,'%$() \xC2\xA0\xE2\x80\xAF";

std::errc parse_plain(std::string_view text, double& value) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return end == text.end() ? error : std::errc::invalid_argument;
}

std::string respelled(std::string_view cell) {
  constexpr std::string_view minus_sign = "\xE2\x88\x92";
  std::string text(cell);
  if (text.starts_with('+') && !text.starts_with("+-")) text.erase(0, 1);
  if (text.starts_with(minus_sign)) text.replace(0, minus_sign.size(), 1, '-');
  std::ranges::replace(text, ',', '.');
  return text;
}

/// Whether a number has one to three digits before the point or comma at `mark`, and three after.
bool may_group_thousands(std::string_view cell, size_t mark) {
  if (mark + 4 != cell.size() || cell.find_first_of("eE") != std::string_view::npos) return false;
  const size_t first = cell.find_first_of("0123456789");
  return first < mark && mark - first <= 3 && cell[first] != '0';
}

}  // namespace

std::optional<double> NumberReader::read(std::string_view cell, int line, size_t column) {
  double value = 0;
  const bool plain = parse_plain(cell, value) == std::errc();
  if (!plain && parse_plain(respelled(cell), value) != std::errc()) return std::nullopt;
  if (!(std::abs(value) < float_overflow)) return std::nullopt;
  // Once a point has been decimal, only a number such as 1.234 can still matter.
  if (plain && point_.is_decimal && point_.first_in_doubt) return value;
  if (plain && point_.is_decimal && (cell.size() < 5 || cell[cell.size() - 4] != '.')) return value;

  const auto found = std::ranges::find_if(cell, [](char c) { return c == '.' || c == ','; });
  if (found == cell.end()) return value;
  Mark& mark = *found == '.' ? point_ : comma_;
  if (!may_group_thousands(cell, found - cell.begin())) {
    mark.is_decimal = true;
  } else if (!mark.first_in_doubt) {
    mark.first_in_doubt = Cell{line, column, std::string(cell)};
  }
  return value;
}

std::optional<NumberReader::Cell> NumberReader::ambiguous() const {
  if (comma_.first_in_doubt && (!comma_.is_decimal || point_.is_decimal)) {
    return comma_.first_in_doubt;
  }
  // Semicolons come from the countries that group thousands with a point.
  const bool point_is_decimal = point_.is_decimal || separator_ != ';';
  return point_is_decimal && !comma_.is_decimal ? std::nullopt : point_.first_in_doubt;
}

void NumberReader::append(const NumberReader& later) {
  for (Mark NumberReader::* mark : {&NumberReader::point_, &NumberReader::comma_}) {
    (this->*mark).is_decimal |= (later.*mark).is_decimal;
    if (!(this->*mark).first_in_doubt) (this->*mark).first_in_doubt = (later.*mark).first_in_doubt;
  }
}

bool NumberReader::is_words(std::string_view cell) {
  double value = 0;
  return cell.find_first_not_of(numeric_signs) != std::string_view::npos &&
         !cell.starts_with('#') && !marks_missing(cell) &&
         parse_plain(respelled(cell), value) == std::errc::invalid_argument;
}

std::string NumberReader::fault(std::string_view cell) {
  if (cell.empty()) return "the cell is empty. Fill it in, remove its row, or --exclude its column";
  const char* cause = "is not a number. Correct it, remove its row, or --exclude its column";
  double value = 0;
  if (marks_missing(cell)) {
    cause = "marks a missing value. Fill it in, remove its row, or --exclude its column";
  } else if (parse_plain(respelled(cell), value) != std::errc::invalid_argument) {
    cause = "is outside the range of the 32-bit floats that hold features. Rescale the column";
  } else if (cell.find_first_not_of(numeric_signs) == std::string_view::npos) {
    cause = "is not a plain number. Write numbers without thousands separators, brackets or units";
  }
  return std::format("{} {}", excerpt(cell), cause);
}

bool ColumnPrecision::is_lost() const {
  constexpr double fewest_steps = 64;
  const double size = std::max(std::abs(least_), std::abs(most_));
  const double spread = most_ - least_;
  const double step = std::max<double>(size * std::numeric_limits<float>::epsilon(),
                                       std::numeric_limits<float>::denorm_min());
  // 1 and 0.9999999999999998 are one value, computed twice.
  const bool rounding_noise = spread < 1e-14 * size && spread < 1e-9;
  return merged_ && spread < fewest_steps * step && !rounding_noise;
}

}  // namespace chromatex
