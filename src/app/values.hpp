#pragma once

#include <algorithm>
#include <charconv>
#include <string>
#include <vector>

#include "core/error.hpp"
#include "core/text.hpp"

// These functions read the values of options. A refusal gives the rule; the caller adds the option
// and the value.
namespace chromatex {

template <class Number>
Number read_number(std::string_view text, Number least, Number most) {
  std::string digits(trimmed(text));
  if (std::is_floating_point_v<Number> && digits.starts_with("0,")) digits[1] = '.';
  Number value{};
  const char* end = digits.data() + digits.size();
  const auto [stop, error] = std::from_chars(digits.data(), end, value);
  if (error != std::errc() || stop != end || !(value >= least && value <= most)) {
    refuse("it must be a {} from {} to {}", std::is_integral_v<Number> ? "whole number" : "number",
           least, most);
  }
  return value;
}

/// The position of a word among `choices`, in any case.
size_t read_choice(std::string_view text, const std::vector<std::string>& choices);

bool read_switch(std::string_view text);

/// Seconds from 90, 90s, 15m, 2h, MM:SS, HH:MM:SS or D-HH:MM:SS.
double read_duration(std::string_view text);

/// Bytes from 500M, 8G or 1.5T. As in Slurm, the units are powers of 1,024 and the default is M.
size_t read_size(std::string_view text);

/// Items between commas, semicolons or spaces, without repeats.
template <class Read>
auto read_list(std::string_view text, const Read& read) {
  std::string items(text);
  std::replace_if(
      items.begin(), items.end(), [](char c) { return c == ';' || c == ' ' || c == '\t'; }, ',');
  std::vector<decltype(read(text))> values;
  for (const std::string& item : split_text(items, ',')) {
    if (item.empty()) continue;
    const auto value = read(item);
    if (std::find(values.begin(), values.end(), value) == values.end()) values.push_back(value);
  }
  if (values.empty()) refuse("the list is empty");
  return values;
}

}  // namespace chromatex
