#include "api/inspect.hpp"
#include "api/segment.hpp"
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

Command segment_command() {
  std::vector<OptionSpec> own{{"out", "PNG", "the picture to write (required)"},
                              *find_option("job"),
                              *find_option("bit-depth")};
  for (const auto& name : family_named("neutrosophic").option_names())
    own.push_back(*find_option(name));
  return {"segment",
          "IMAGE",
          "Draw the neutrosophic stages and the segments side by side",
          "chromatex segment photo.jpg --out stages.png",
          {Group::running},
          own,
          false,
          [](const Context& context, const Invocation& invocation) {
            context.comm.on_root([&] { segment(invocation.options); });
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
