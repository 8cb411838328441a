#include "parallel/timing.hpp"

#include "parallel/resources.hpp"
#include "parallel/threads.hpp"
#include "report/result_json.hpp"

namespace chromatex {

std::string Timing::finish(const Communicator& comm) const {
  const std::map<std::string, StageCost> stages = take_stage_costs();
  const auto seconds_in = [&](const char* stage) {
    return stages.contains(stage) ? stages.at(stage).seconds : 0;
  };
  double total = 0;
  for (const auto& [name, cost] : stages) total += cost.seconds;
  const double extract = seconds_in("check") + seconds_in("arrange") + seconds_in("extract");
  return to_json({{"extract", extract},
                  {"select", seconds_in("select")},
                  {"evaluate", total - extract - seconds_in("select") - seconds_in("other")},
                  {"extracted", static_cast<double>(extracted)},
                  {"total", total},
                  {"saving", saving},
                  {"ranks", comm.size()},
                  {"threads", thread_count()},
                  {"leader_peak_bytes", static_cast<double>(peak_memory())}},
                 stages);
}

}  // namespace chromatex
