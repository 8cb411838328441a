#include "cli/command.hpp"
#include "pipeline/inspect.hpp"

namespace chromatex {

Command export_command() {
  return {"export",
          "DIR",
          "Write the stored features as CSV on standard output",
          "chromatex export results > features.csv",
          {Group::running},
          {},
          false,
          [](const Team& team, const Invocation& invocation) {
            team.on_leader([&] { export_features(invocation.operands[0]); });
          }};
}

Command status_command() {
  return {"status",
          "DIR",
          "Say what is done and what is left, also while a job runs",
          "chromatex status results",
          {},
          {},
          false,
          [](const Team& team, const Invocation& invocation) {
            team.on_leader([&] { print_status(invocation.operands[0]); });
          }};
}

}  // namespace chromatex
