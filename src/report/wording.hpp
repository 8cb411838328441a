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
/// rate_words(), with "balanced" before it if the classes are unbalanced.
std::string headline_name(const Result& result);
/// "95.44%", or "0.954".
std::string score_words(double value, bool percentage);
/// "93.1% to 96.8%", or "0.931 to 0.968".
std::string interval_words(const std::optional<Interval>& interval, bool percentage = true);
/// "95.44% (93.1% to 96.8%)".
std::string estimate_words(const Estimate& estimate, bool percentage = true);
/// In percentage points: "-1.20 (-3.0 to +0.6)".
std::string difference_words(const Estimate& difference);
/// "all 10,334 features", or "38 features from SFS".
std::string model_words(const RunResult& run);
/// "680 landmarks, shrinkage 0.003".
std::string setting_words(const RunResult& run);
/// "saved as JPEG at quality 75" for a name in Result::robustness.
std::string alteration_words(const std::string& name);
/// "SFS", or "All features" for `none`.
std::string search_title(const std::string& search);
/// What one row is: "image", "tile" or "row".
const char* unit_of(const Result& result);

/// Sentences on which rows were held out, on what is assumed to be independent, and on the
/// baseline.
std::string split_words(const Result& result);
std::string independence_words(const Result& result);
std::string baseline_words(const Result& result);

}  // namespace chromatex
