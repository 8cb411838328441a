#include <algorithm>
#include <format>
#include <utility>

#include "app/command.hpp"

namespace chromatex {
namespace {

std::string option_lines(const OptionSpec& spec) {
  const std::string usage = std::format("--{} {}", spec.name, spec.value);
  std::string help = spec.help;
  if (spec.write && !spec.value.empty() && !spec.write({}).empty())
    help += std::format(" ({})", spec.write({}));
  return usage.size() < 26 ? std::format("  {:<26}{}\n", usage, help)
                           : std::format("  {}\n  {:<26}{}\n", usage, "", help);
}

}  // namespace

std::string general_help() {
  std::string text =
      "chromatex classifies and retrieves images by colour and texture.\n\n"
      "Usage: chromatex COMMAND [OPTIONS]     alone, under mpirun or under srun\n\n";
  for (const Command& command : commands()) {
    text +=
        std::format("  {:<12}{}\n  {:<14}{}\n", command.name, command.summary, "", command.example);
  }
  return text +
         "\n`chromatex COMMAND --help` lists a command's options; `chromatex --version` the "
         "version.\n"
         "Exit status: 0 done; 2 bad options or input; 75 stopped early, run it again; 1 "
         "otherwise.\n";
}

std::string help_for(const Command& command) {
  std::string text = std::format("Usage: chromatex {} {} [OPTIONS]\n\n{}.\n\nExample: {}\n",
                                 command.name, command.operands, command.summary, command.example);
  if (command.operands == "DATA") {
    text +=
        "\nDATA is a folder of class folders, a folder with train/ and test/, a plain folder of\n"
        "images, an Outex suite, or a CSV with the columns path, label, split, group and mask.\n";
  }
  std::string heading;
  for (const OptionSpec* spec : command.options()) {
    const bool is_own = std::ranges::contains(command.own, spec->name, &OptionSpec::name);
    const std::string next = is_own ? "Options" : spec->heading;
    if (std::exchange(heading, next) != next) text += std::format("\n{}:\n", heading);
    text += option_lines(*spec);
  }
  return text;
}

}  // namespace chromatex
