#include "api/job.hpp"
#include "app/command.hpp"

namespace chromatex {
namespace {

Command study_command(const char* name, const char* summary, const char* example, Task task) {
  return {name,
          "DATA",
          summary,
          example,
          {Group::job, Group::input, Group::texture, Group::neutrosophic, Group::selection,
           Group::ants, Group::evaluation, Group::running},
          {},
          true,
          [task](const Context& context, const Invocation& invocation) {
            Options options = invocation.options;
            options.study.task = task;
            run_study(context, options);
          }};
}

}  // namespace

Command classify_command() {
  return study_command("classify", "Extract, select and evaluate; write the model and the report",
                       "chromatex classify photos --out results", Task::classify);
}

Command retrieve_command() {
  return study_command("retrieve", "The same for retrieval; without labels, only build the index",
                       "chromatex retrieve photos --out index", Task::retrieve);
}

// It takes the other two's options, so that their command lines serve it unchanged.
Command extract_command() {
  Command command =
      study_command("extract", "Fill the feature store only",
                    "chromatex extract photos --out results --spaces rgb,lab", Task::classify);
  command.run = [](const Context& context, const Invocation& invocation) {
    run_extraction(context, invocation.options);
  };
  return command;
}

}  // namespace chromatex
