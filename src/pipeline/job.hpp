#pragma once

#include "parallel/team.hpp"
#include "pipeline/options.hpp"

// The commands that fill an output folder. All ranks call them; rank 0 prints the summary.
namespace chromatex {

void run_extraction(const Team& team, const Options& options);

/// Extraction, then classification or retrieval.
void run_study(const Team& team, const Options& options);

}  // namespace chromatex
