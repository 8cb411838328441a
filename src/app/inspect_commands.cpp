#include <format>

#include "api/export.hpp"
#include "api/segment.hpp"
#include "api/status.hpp"
#include "app/command.hpp"

namespace chromatex {
namespace {

void print_features(const fs::path& folder, Progress& progress) {
  const auto [missing, unused] = export_features(folder, print_result);
  if (unused > 0) {
    progress.warn(
        std::format("{} rows are left out, as in the study: they copy training rows, or are tiles "
                    "of bad images.",
                    unused));
  }
  if (missing > 0) {
    progress.warn(
        std::format("{} rows are left out: their images are bad, or not yet extracted.", missing));
  }
}

void print_status(const fs::path& folder) {
  const auto [running, store, jobs] = folder_status(folder);
  print_result(running ? "A job is running.\n" : "No job is running.\n");
  if (store) {
    print_result(std::format("features: {} of {} rows done, {} left; {} columns\n",
                             store->rows - store->rows_left, store->rows, store->rows_left,
                             store->columns));
  }
  for (const auto& [name, state, killed] : jobs) {
    print_result(std::format("{}: {}{}\n", name, state,
                             killed ? ", then killed; run the same command again to resume" : ""));
  }
}

}  // namespace

Command export_command() {
  return {"export",
          "DIR",
          "Write the stored features as CSV on standard output",
          "chromatex export results > features.csv",
          {Group::running},
          {},
          false,
          [](const Context& context, const Invocation& invocation) {
            context.comm.on_root([&] { print_features(invocation.operands[0], context.progress); });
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
