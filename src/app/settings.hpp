#pragma once

#include <map>
#include <string>
#include <vector>

#include "app/option_table.hpp"

namespace chromatex {

/// An option's text as the user gave it.
struct Setting {
  std::vector<std::string> values;  // several only for an option that repeats
  std::string origin;               // "FILE line N", or empty for the command line
};
using Settings = std::map<std::string, Setting>;

/// Runs `read`, and puts the option, its value and its origin before any refusal.
void read_setting(const std::string& name, const Setting& setting,
                  const std::function<void(const std::string& value)>& read);

/// The default options, changed by the settings. Refuses options that cannot go together.
Options interpret(const Settings& settings);

/// Reads lines of `option = value`. Refuses an unknown key, and a second value for one.
Settings read_job_file(const fs::path& path);

}  // namespace chromatex
