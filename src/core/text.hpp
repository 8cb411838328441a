#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace chromatex {

std::vector<std::string> split_text(std::string_view text, char separator);

std::string joined(std::span<const std::string> texts, std::string_view separator);

/// Without white space at either end.
std::string_view trimmed(std::string_view text);

/// With ASCII letters in lower case.
std::string lower_case(std::string_view text);

/// "; did you mean 'lab'?" for a near miss among `known`, else nothing.
std::string suggestion(std::string_view mistyped, std::span<const std::string> known);

/// A user's text as one CSV cell. What a spreadsheet would run as a formula gets an apostrophe.
std::string csv_cell(std::string_view text);

/// Takes off the apostrophe that csv_cell() puts on.
std::string_view without_formula_guard(std::string_view cell);

}  // namespace chromatex
