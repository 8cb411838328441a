#include "api/inspect.hpp"
#include "app/command.hpp"

namespace chromatex {

Command export_command() {
  return {"export",
          "DIR",
          "Write the stored features as CSV on standard output",
          "chromatex export results > features.csv",
          {Group::running},
          {},
          false,
          [](const Context& context, const Invocation& invocation) {
            context.comm.on_root([&] { export_features(invocation.operands[0]); });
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
          [](const Context& context, const Invocation& invocation) {
            context.comm.on_root([&] { print_status(invocation.operands[0]); });
          }};
}

}  // namespace chromatex
