#include "app/command.hpp"

#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>

#include "app/values.hpp"

namespace chromatex {
namespace {

namespace po = boost::program_options;

po::parsed_options tokenise(const Command& command, const std::vector<std::string>& arguments) {
  po::options_description known;
  known.add_options()("help,h", "");
  std::vector<std::string> names;
  for (const OptionSpec* spec : command.options()) {
    const bool is_switch = spec->value.empty();
    known.add_options()(spec->name.c_str(), new po::untyped_value(is_switch));
    if (is_switch) known.add_options()(("no-" + spec->name).c_str(), "");
    names.push_back(spec->name);
  }
  try {
    // An abbreviation would stop working when an option is added.
    constexpr int style =
        po::command_line_style::unix_style & ~po::command_line_style::allow_guessing;
    return po::command_line_parser(arguments).options(known).style(style).run();
  } catch (const po::unknown_option& error) {
    std::string name = error.get_option_name();
    name = name.substr(0, name.find('=')).erase(0, name.find_first_not_of('-'));
    if (find_option(name) != nullptr) refuse("--{} does not apply to `{}`", name, command.name);
    refuse("unknown option {}{}", error.get_option_name(), suggestion(name, names));
  } catch (const po::error& error) {
    refuse("{}", error.what());
  }
}

void add_job_file(const Command& command, Settings& settings) {
  for (auto& [name, setting] : read_job_file(settings.at("job").values[0])) {
    if (name == "vary" && command.name != "sweep") {
      refuse("{}: `vary` needs the sweep command", setting.origin);
    }
    // A sweep merges the two lists of varied options itself. Only a job's results go to its `out`.
    if (name == "out" && !std::ranges::contains(command.groups, Group::job)) continue;
    settings.emplace(name == "vary" ? "vary in job" : name, std::move(setting));
  }
}

void check_operands(const Command& command, const std::vector<std::string>& given) {
  const size_t wanted = command.operands.empty() ? 0 : split_text(command.operands, ' ').size();
  if (given.size() < wanted) {
    refuse("`{}` needs {}. For example: {}", command.name, command.operands, command.example);
  }
  if (given.size() > wanted && !command.operands.ends_with("...")) {
    refuse(
        "unexpected '{}'. A list takes commas and no spaces, and a path with spaces needs quotes",
        given[wanted]);
  }
}

}  // namespace

std::string Invocation::text(const std::string& name, const std::string& otherwise) const {
  return settings.contains(name) ? settings.at(name).values.back() : otherwise;
}

int Invocation::number(const std::string& name, int otherwise, int least, int most) const {
  if (!settings.contains(name)) return otherwise;
  read_setting(name, settings.at(name),
               [&](const std::string& value) { otherwise = read_number(value, least, most); });
  return otherwise;
}

bool Invocation::is_on(const std::string& name) const { return read_switch(text(name, "no")); }

std::vector<const OptionSpec*> Command::options() const {
  std::vector<const OptionSpec*> specs;
  for (const OptionSpec& spec : own) specs.push_back(&spec);
  for (const Group group : groups) {
    for (const OptionSpec& spec : option_table()) {
      if (spec.group == group) specs.push_back(&spec);
    }
  }
  return specs;
}

const std::vector<Command>& commands() {
  static const std::vector<Command> all = {
      classify_command(), retrieve_command(), extract_command(), sweep_command(),
      evaluate_command(), predict_command(),  query_command(),   export_command(),
      segment_command(),  status_command(),   demo_command(),    completion_command()};
  return all;
}

Invocation parse(const Command& command, const std::vector<std::string>& arguments) {
  Invocation invocation;
  for (const po::option& token : tokenise(command, arguments).options) {
    const std::string& key = token.string_key;
    if (key.empty()) {
      invocation.operands.push_back(token.value[0]);
    } else if (key == "help") {
      invocation.help = true;
    } else {
      const bool negated = key.starts_with("no-");
      const std::string name = negated ? key.substr(3) : key;
      const OptionSpec* spec = find_option(name);
      std::vector<std::string>& values = invocation.settings[name].values;
      // The last value wins, so that a script can add to a command line.
      if (spec == nullptr || !spec->repeats) values.clear();
      values.emplace_back(negated ? "no" : token.value.empty() ? "yes" : token.value[0]);
    }
  }
  if (invocation.help) return invocation;
  check_operands(command, invocation.operands);
  if (invocation.settings.contains("job")) add_job_file(command, invocation.settings);
  invocation.options = interpret(invocation.settings);
  if (!invocation.operands.empty()) invocation.options.data = invocation.operands[0];
  const bool takes_out = std::ranges::contains(command.options(), "out", &OptionSpec::name);
  if (takes_out && invocation.options.out.empty() && !invocation.options.dry_run) {
    refuse("`{}` needs --out. For example: {}", command.name, command.example);
  }
  return invocation;
}

void limit_time(StopSignal& stop, double seconds) {
  if (seconds > 0) stop.set_time_limit(seconds - std::min(seconds / 10, 60.0));
}

}  // namespace chromatex
