#include "api/job.hpp"
#include "app/command.hpp"

namespace chromatex {
namespace {

Command study_command(const char* name, const char* summary, const char* example,
                      RunSummary (*job)(const Context&, const Options&)) {
  return {name,
          "DATA",
          summary,
          example,
          {Group::job, Group::input, Group::features, Group::study, Group::running},
          {},
          true,
          [job](const Context& context, const Invocation& invocation) {
            const RunSummary done = job(context, invocation.options);
            context.comm.on_root([&] { print_result(done.text); });
          }};
}

}  // namespace

Command classify_command() {
  return study_command("classify", "Extract, select and evaluate; write the model and the report",
                       "chromatex classify photos --out results", classify);
}

Command retrieve_command() {
  return study_command("retrieve", "The same for retrieval; without labels, only build the index",
                       "chromatex retrieve photos --out index", retrieve);
}

// `extract` takes the options of `classify`, so that one command line serves both.
Command extract_command() {
  return study_command("extract", "Fill the feature store only",
                       "chromatex extract photos --out results --spaces rgb,lab", extract);
}

}  // namespace chromatex
