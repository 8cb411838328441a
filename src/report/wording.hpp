#pragma once

#include "report/results.hpp"

// The phrases that the report and the terminal share.
namespace chromatex {

/// "95.44%", or a dash for nothing.
std::string percent(std::optional<double> share, int decimals = 2);
/// "12,345".
std::string with_commas(size_t number);
/// "1 image", "1,200 images", "3 classes".
std::string counted(size_t number, std::string_view noun);
std::string capitalised(std::string text);

/// The rate's name in result.json and the CSV files: "accuracy" or "precision".
const char* rate_name(Task task);
/// "accuracy" or "precision at 20".
std::string rate_words(Task task, int top);
/// "93.1% to 96.8%".
std::string interval_words(const std::optional<Interval>& interval);
/// "SFS", or "All features" for `none`.
std::string search_title(const std::string& search);
/// What one row is: "image", "tile" or "row".
const char* unit_of(const Result& result);

/// Sentences that say which rows were held out, and what is assumed to be independent.
std::string protocol_words(const Result& result);

}  // namespace chromatex
