#pragma once

#include "report/results.hpp"

// What the scores mean, in sentences that every output shares.
namespace chromatex {

/// The study's warnings, each once, after those that its scores call for.
std::vector<std::string> warnings_of(const Result& result);

/// The run that others are compared with: the one without selection, or else the saved one.
const RunResult& reference_run(const Result& result);

/// The saved run if it selects, or else the selecting run that validated best, if there is one.
const RunResult* compact_run(const Result& result);

/// What the compact model costs in accuracy and saves in work. Empty without both kinds of run.
std::string compact_model_words(const Result& result);

}  // namespace chromatex
