#pragma once

#include <format>

#include "core/text.hpp"
#include "report/report.hpp"

namespace chromatex {

/// One line of a CSV file. Text is quoted, a bool is 0 or 1, and an absent number is left empty.
template <class... Values>
std::string csv_line(const Values&... values) {
  const auto cell = []<class T>(const T& value) {
    if constexpr (std::is_convertible_v<T, std::string_view>) {
      return csv_cell(value);
    } else if constexpr (std::is_arithmetic_v<T>) {
      return std::format("{}", +value);
    } else {
      return value ? std::format("{}", *value) : std::string();
    }
  };
  return joined(std::vector{cell(values)...}, ",") + "\n";
}

/// "a.png", or for a tile "a.png#x=128&y=0".
std::string row_path(const RowName& row);

/// The name that the user gave a group, or else the path of its first test row.
std::string group_name(const Result& result, const Evidence& evidence, const GroupResult& group);

/// classes.csv, groups.csv, selected.csv and, in classification, predictions.csv and votes.csv.
Files result_tables(const Result& result, const Evidence& evidence);

std::string sweep_table(const SweepResult& sweep);

}  // namespace chromatex
