#pragma once

#include "api/options.hpp"
#include "parallel/communicator.hpp"

// The commands that fill an output folder. All ranks call them; rank 0 prints the summary.
namespace chromatex {

void run_extraction(const Communicator& comm, const Options& options);

/// Extraction, then classification or retrieval.
void run_study(const Communicator& comm, const Options& options);

}  // namespace chromatex
