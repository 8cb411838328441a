#include "app/values.hpp"

#include <cmath>

#include "core/text.hpp"

namespace chromatex {

size_t read_choice(std::string_view text, const std::vector<std::string>& choices) {
  const auto found = std::find(choices.begin(), choices.end(), lower_case(trimmed(text)));
  if (found != choices.end()) return found - choices.begin();
  refuse("'{}' is not one of {}{}", text, joined(choices, ", "), suggestion(text, choices));
}

bool read_switch(std::string_view text) {
  return read_choice(text, {"yes", "no", "true", "false", "on", "off", "1", "0"}) % 2 == 0;
}

size_t read_size(std::string_view text) {
  const std::string word = lower_case(trimmed(text));
  const size_t digits = std::min(word.find_first_not_of("0123456789. "), word.size());
  const std::string unit = digits < word.size() ? word.substr(digits) : "m";
  const size_t power = std::string_view("kmgt").find(unit[0]) + 1;
  const bool known =
      power > 0 && (unit.size() == 1 || unit.substr(1) == "b" || unit.substr(1) == "ib");
  if (!known || digits == 0) refuse("it must be a size, such as 500M or 8G");
  const double bytes = std::ldexp(1.0, 10 * int(power));
  return static_cast<size_t>(bytes * read_number(word.substr(0, digits), 0.001, 0x1p60 / bytes));
}

double read_duration(std::string_view text) {
  constexpr double year = 366 * 86400.0;
  try {
    const size_t unit =
        text.empty() ? std::string::npos : std::string_view("smhd").find(text.back());
    if (unit != std::string::npos) {
      constexpr double units[] = {1, 60, 3600, 86400};
      return units[unit] * read_number(text.substr(0, text.size() - 1), 1e-3, year / units[unit]);
    }
    const size_t dash = text.find('-');
    const bool has_days = dash != std::string::npos;
    const std::vector<std::string> fields = split_text(text.substr(has_days ? dash + 1 : 0), ':');
    double seconds = 0;
    for (const std::string& field : fields) seconds = 60 * seconds + read_number(field, 0.0, year);
    if (has_days) seconds += 86400 * read_number(text.substr(0, dash), 0, 365);
    if (seconds > 0 && (has_days ? fields.size() == 3 : fields.size() <= 3)) return seconds;
  } catch (const Error&) {
    // Ignored: the message below names every form.
  }
  refuse("it must be a time, such as 90 (seconds), 15m, 2h, 01:30:00 or 2-00:00:00");
}

}  // namespace chromatex
