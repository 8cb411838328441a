#pragma once

#include "api/options.hpp"
#include "parallel/context.hpp"

// The commands that fill an output folder. All ranks call them; rank 0 prints the summary.
namespace chromatex {

void run_extraction(const Context& context, const Options& options);

/// Extraction, then classification or retrieval.
void run_study(const Context& context, const Options& options);

}  // namespace chromatex
