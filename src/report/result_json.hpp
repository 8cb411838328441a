#pragma once

#include <string>

#include "report/results.hpp"

namespace chromatex {

/// result.json. It holds nothing that depends on ranks, threads, time or the output folder.
std::string to_json(const Result& result);
std::string to_json(const SweepResult& sweep);

}  // namespace chromatex
