#pragma once

#include "api/lookup/evaluate.hpp"
#include "app/settings.hpp"
#include "parallel/context.hpp"

namespace chromatex {

/// A parsed command line. Its options override those of its job file.
struct Invocation {
  std::vector<std::string> operands;
  Settings settings;
  Options options;  // the settings, with the first operand as the data
  bool help = false;

  /// These three read an option that belongs to one command, and not to Options.
  std::string text(const std::string& name, const std::string& otherwise = "") const;
  int number(const std::string& name, int otherwise, int least, int most) const;
  bool is_on(const std::string& name) const;
};

struct Command {
  std::string name;
  std::string operands;  // such as "MODEL IMAGE..."
  std::string summary;
  std::string example;
  std::vector<Group> groups;
  /// The options that it takes beside its groups. A name that is in the option table is read as it
  /// is there.
  std::vector<OptionSpec> own;
  /// Whether the command saves its work when a signal stops it.
  bool resumes = false;
  std::function<void(const Context&, const Invocation&)> run;

  std::vector<const OptionSpec*> options() const;
};

Command classify_command();
Command retrieve_command();
Command extract_command();
Command sweep_command();
Command evaluate_command();
Command predict_command();
Command query_command();
Command export_command();
Command segment_command();
Command status_command();
Command demo_command();
Command completion_command();

const std::vector<Command>& commands();

/// `arguments` follow the command's name.
Invocation parse(const Command& command, const std::vector<std::string>& arguments);

PredictOptions predict_options(const Invocation& invocation);
QueryOptions query_options(const Invocation& invocation);
EvaluateOptions evaluate_options(const Invocation& invocation);

/// Raises `stop` in time for a job to save its work within `seconds`, unless that is 0.
void limit_time(StopSignal& stop, double seconds);

std::string general_help();
std::string help_for(const Command& command);

}  // namespace chromatex
