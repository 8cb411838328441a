#pragma once

#include <string>

#include "parallel/stage_timer.hpp"
#include "report/results.hpp"

namespace chromatex {

/// result.json. It holds nothing that depends on ranks, threads, time or the output folder.
std::string to_json(const Result& result);
std::string to_json(const SweepResult& sweep);

/// timing.json.
std::string to_json(const std::vector<std::pair<std::string, double>>& numbers,
                    const std::map<std::string, StageCost>& stages);

}  // namespace chromatex
