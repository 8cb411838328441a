#include "api/timing.hpp"

#include <format>

#include "core/text.hpp"
#include "parallel/resources.hpp"

namespace chromatex {

std::string Timing::finish(const Context& context) const {
  const Communicator& comm = context.comm;
  const std::map<std::string, StageCost> stages = take_stage_costs();
  const auto seconds_in = [&](const char* stage) {
    return stages.contains(stage) ? stages.at(stage).seconds : 0;
  };
  StageCost total;
  std::vector<std::string> by_stage;
  for (const auto& [name, cost] : stages) {
    total.seconds += cost.seconds;
    total.serial_seconds += cost.serial_seconds;
    total.processor_seconds += cost.processor_seconds;
    by_stage.push_back(std::format(
        R"(    "{}": {{"seconds": {}, "serial_seconds": {}, "messages": {}, "bytes": {}, "processor_seconds": {}}})",
        name, cost.seconds, cost.serial_seconds, cost.messages, cost.bytes,
        cost.processor_seconds));
  }
  const double extract = seconds_in("check") + seconds_in("arrange") + seconds_in("extract");
  const std::vector<size_t> peaks = comm.all_gather(std::vector{peak_memory()});
  std::string json = "{\n";
  const auto add = [&](const char* key, const auto& value) {
    json += std::format("  \"{}\": {},\n", key, value);
  };
  add("extract", extract);
  add("select", seconds_in("select"));
  add("evaluate", total.seconds - extract - seconds_in("select") - seconds_in("other"));
  add("extracted", filled.images);
  add("total", total.seconds);
  add("saving", saving + filled.seconds_saving);
  add("ranks", comm.size());
  add("threads", context.threads);
  add("memory", context.memory);
  add("leader_peak_bytes", peaks[0]);
  add("peak_bytes", peaks);
  add("processor_seconds", comm.gather(std::vector{total.processor_seconds}));
  add("serial_seconds", total.serial_seconds);
  return json + "  \"stages\": {\n" + joined(by_stage, ",\n") + "\n  }\n}\n";
}

}  // namespace chromatex
