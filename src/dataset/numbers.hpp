#pragma once

#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>

namespace chromatex {

/// Reads the numbers of one file, with a decimal point or a decimal comma.
class NumberReader {
 public:
  explicit NumberReader(char separator) : separator_(separator) {}

  /// The cell's value, if it is a number that float32 can hold.
  std::optional<double> read(std::string_view cell, int line = 0, size_t column = 0);

  /// Whether the cell has words, other than those for a missing or infinite value.
  static bool is_words(std::string_view cell);

  /// Says why read() rejected the cell, and how to correct it.
  static std::string fault(std::string_view cell);

  struct Cell {
    int line;
    size_t column;
    std::string text;
    static auto fields(auto& self) { return std::tie(self.line, self.column, self.text); }
  };
  /// A cell such as 1,234, if the cells read so far do not show whether its comma is decimal or
  /// groups thousands.
  std::optional<Cell> ambiguous() const;
  /// Adds what another reader has seen of later cells.
  void append(const NumberReader& later);

  static auto fields(auto& self) { return std::tie(self.separator_, self.point_, self.comma_); }

 private:
  struct Mark {
    bool is_decimal = false;  // some cell allows no other reading
    std::optional<Cell> first_in_doubt;
    static auto fields(auto& self) { return std::tie(self.is_decimal, self.first_in_doubt); }
  };

  char separator_;
  Mark point_, comma_;
};

/// Watches a column for variation that float32 would lose, as in 1e9 + {0, 1, 2}.
class ColumnPrecision {
 public:
  void add(double value) {
    for (const double other : {least_, most_}) {
      merged_ |= value != other && float(value) == float(other);
    }
    least_ = value < least_ ? value : least_;
    most_ = value > most_ ? value : most_;
  }

  void append(const ColumnPrecision& later) {
    if (later.least_ > later.most_) return;
    add(later.least_);
    add(later.most_);
    merged_ |= later.merged_;
  }

  /// Whether different values became equal, and the whole column spans only a few float32 steps.
  bool is_lost() const;
  double least() const { return least_; }
  double most() const { return most_; }

 private:
  double least_ = std::numeric_limits<double>::infinity();
  double most_ = -least_;
  bool merged_ = false;
};

}  // namespace chromatex
