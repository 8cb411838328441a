#include <format>

#include "app/command.hpp"
#include "core/text.hpp"

namespace chromatex {
namespace {

constexpr std::string_view script = R"(_chromatex() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} before=${{COMP_WORDS[COMP_CWORD-1]}} done='' words=''
  if ((COMP_CWORD == 1)); then
    words='{} --help --version'
  elif [[ $word == -* ]]; then
    case ${{COMP_WORDS[1]}} in
{}    esac
  else
    [[ $word == *,* ]] && done=${{word%,*}},
    case $before in
{}    esac
  fi
  mapfile -t COMPREPLY < <(compgen -P "$done" -W "$words" -- "${{word##*,}}")
}}
complete -o default -F _chromatex chromatex
)";

void print_completion() {
  std::vector<std::string> names;
  std::string options;
  std::string values;
  for (const Command& command : commands()) {
    names.push_back(command.name);
    options += std::format("      {}) words='--help", command.name);
    for (const OptionSpec* spec : command.options()) options += " --" + spec->name;
    options += "' ;;\n";
  }
  for (const OptionSpec& spec : option_table()) {
    if (spec.choices.empty()) continue;
    values += std::format("      --{}) words='{}' ;;\n", spec.name, joined(spec.choices, " "));
  }
  print_result(std::format(script, joined(names, " "), options, values));
}

}  // namespace

Command completion_command() {
  return {
      "completion",
      "",
      "Print the bash completion script",
      "source <(chromatex completion)",
      {},
      {},
      false,
      [](const Context& context, const Invocation&) { context.comm.on_root(print_completion); }};
}

}  // namespace chromatex
