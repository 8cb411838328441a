#include "api/timing.hpp"

#include <format>

#include "core/text.hpp"
#include "parallel/resources.hpp"

namespace chromatex {

std::string Timing::finish(const Context& context) const {
  const Communicator& comm = context.comm;
  std::map<std::string, StageCost> stages = take_stage_costs();
  const std::vector<size_t> peaks = comm.all_gather(std::vector{peak_memory()});
  std::map<std::string, std::vector<double>> work;  // by stage, and then by rank
  std::vector<double> total_work(comm.size());
  const std::string packed = comm.gather(pack(stages));
  std::string_view rest = packed;
  for (size_t rank = 0; !rest.empty(); ++rank) {
    std::map<std::string, StageCost> own;
    packet::take(rest, own);
    for (const auto& [name, cost] : own) {
      work.try_emplace(name, comm.size()).first->second[rank] = cost.processor_seconds;
      total_work[rank] += cost.processor_seconds;
    }
  }
  StageCost total;
  std::vector<std::string> by_stage;
  for (const auto& [name, cost] : stages) {
    total.seconds += cost.seconds;
    total.serial_seconds += cost.serial_seconds;
    by_stage.push_back(std::format(
        R"(    "{}": {{"seconds": {}, "serial_seconds": {}, "messages": {}, "bytes": {}, "processor_seconds": {::.6f}}})",
        name, cost.seconds, cost.serial_seconds, cost.messages, cost.bytes, work[name]));
  }
  const double extract =
      stages["check"].seconds + stages["arrange"].seconds + stages["extract"].seconds;
  std::string json = "{\n";
  const auto add = [&](const char* key, const auto& value) {
    json += std::format("  \"{}\": {},\n", key, value);
  };
  add("extract", extract);
  add("select", stages["select"].seconds);
  add("evaluate", total.seconds - extract - stages["select"].seconds - stages["other"].seconds);
  add("extracted", filled.images);
  add("total", total.seconds);
  add("forecast", forecast);
  add("saving", saving + filled.seconds_saving);
  add("ranks", comm.size());
  add("threads", context.threads);
  add("memory", memory);
  add("leader_peak_bytes", peaks[0]);
  add("peak_bytes", peaks);
  add("processor_seconds", total_work);
  add("serial_seconds", total.serial_seconds);
  return json + "  \"stages\": {\n" + joined(by_stage, ",\n") + "\n  }\n}\n";
}

}  // namespace chromatex
