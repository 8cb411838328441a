#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace chromatex {

std::vector<std::string> split_text(std::string_view text, char separator);

std::string joined(std::span<const std::string> texts, std::string_view separator);

/// The text without white space at either end, no-break spaces included.
std::string_view trimmed(std::string_view text);

/// The text with its ASCII letters in lower case.
std::string lower_case(std::string_view text);

/// The words of a name, in lower case: "Patient_ID2" and "patientId 2" give patient, id and 2.
std::vector<std::string> words_of(std::string_view name);

/// Whether `name` is `pattern`, or matches it with the shell's wildcards.
bool matches_pattern(const std::string& name, const std::string& pattern);

/// Whether this is UTF-8 without zero bytes.
bool is_text(std::string_view bytes);

/// Unicode's normal form C, in which a letter and its accent are one code point where possible.
std::string composed(const std::string& text);

/// The start of a user's text, in quotes and on one line, for a message.
std::string excerpt(std::string_view text);

/// "; did you mean 'lab'?" for a near miss among `known`, else nothing.
std::string suggestion(std::string_view mistyped, std::span<const std::string> known);

/// A user's text as one CSV cell. What a spreadsheet would run as a formula gets an apostrophe.
std::string csv_cell(std::string_view text);

/// Removes the apostrophe that csv_cell() adds.
std::string_view without_formula_guard(std::string_view cell);

}  // namespace chromatex
