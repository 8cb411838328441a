#pragma once

#include <string>

#include "report/report.hpp"

namespace chromatex {

/// "a.png", or for a tile "a.png#x=128&y=0".
std::string row_path(const RowName& row);

/// classes.csv, selected.csv and, in classification, predictions.csv and votes.csv.
Files result_tables(const Result& result, const Evidence& evidence);

std::string sweep_table(const SweepResult& sweep);

/// The few lines that end a run in the terminal.
std::string summary(const Result& result);
std::string summary(const SweepResult& sweep);

}  // namespace chromatex
