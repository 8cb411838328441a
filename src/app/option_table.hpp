#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "api/options.hpp"

namespace chromatex {

/// Options fall into groups; a command takes some groups, and help lists them in this order.
enum class Group { input, texture, neutrosophic, selection, ants, evaluation, sweep, job, running };

const char* title_of(Group group);

/// The one description of an option, which parsing, job files, help, completion, sweeps and
/// result.json all use.
struct OptionSpec {
  std::string name;
  std::string value;  // how help shows it; empty for a switch
  std::string help;
  Group group = Group::input;
  /// Unset where the command reads the text itself.
  std::function<void(Options&, std::string_view)> read = {};
  /// One spelling of the value. Set for the options that bear on results, which a sweep may vary.
  std::function<std::string(const Options&)> write = {};
  std::vector<std::string> choices = {};
  bool repeats = false;
};

const std::vector<OptionSpec>& option_table();

/// Null if there is none.
const OptionSpec* find_option(std::string_view name);

/// The options that bear on this run's results.
OptionTexts texts_of(const Options& options);

}  // namespace chromatex
