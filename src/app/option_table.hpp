#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "api/options.hpp"

namespace chromatex {

/// A command takes whole groups of options. Those before `sweep` bear on the results.
enum class Group { input, features, study, sweep, job, running };

/// The one description of an option, which parsing, job files, help, completion, sweeps and
/// result.json all use.
struct OptionSpec {
  std::string name;
  std::string value;  // how help shows it; empty for a switch
  std::string help;
  Group group = Group::input;
  std::string heading = "Options";  // under which help lists it
  /// Sets the option from text. It is unset if the command reads the text itself.
  std::function<void(Options&, std::string_view)> read = {};
  /// Gives the value in one spelling. It is set if the option bears on results.
  std::function<std::string(const Options&)> write = {};
  /// Whether the option has any effect beside these others. If this is unset, it always has.
  std::function<bool(const Options&)> applies = {};
  std::vector<std::string> choices = {};
  bool repeats = false;
  bool may_vary = true;  // A sweep reads its data once, so options of that reading cannot vary.
};

const std::vector<OptionSpec>& option_table();

/// Returns null for an unknown name.
const OptionSpec* find_option(std::string_view name);

/// The options that bear on this run's results.
OptionTexts texts_of(const Options& options);

/// The shortest command line that gives the same results as `options`, without DATA and --out.
std::vector<std::string> arguments_of(const Options& options);

}  // namespace chromatex
