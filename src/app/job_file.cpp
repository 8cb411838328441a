#include <algorithm>
#include <format>

#include "app/settings.hpp"
#include "core/error.hpp"
#include "core/limits.hpp"
#include "core/text.hpp"
#include "dataset/line_reader.hpp"

namespace chromatex {
namespace {

/// A comment starts a line or follows a space, so that "8;16" stays a list.
std::string_view without_comment(std::string_view line) {
  for (size_t at = 0; at < line.size(); ++at) {
    const bool follows_space = at == 0 || line[at - 1] == ' ' || line[at - 1] == '\t';
    if (follows_space && (line[at] == '#' || line[at] == ';')) return trimmed(line.substr(0, at));
  }
  return trimmed(line);
}

std::string_view unquoted(std::string_view value) {
  const bool quoted =
      value.size() >= 2 && value.front() == value.back() && (value[0] == '"' || value[0] == '\'');
  return quoted ? value.substr(1, value.size() - 2) : value;
}

const OptionSpec& option_named(std::string_view key, const std::string& origin) {
  std::string name = lower_case(trimmed(key));
  std::replace_if(name.begin(), name.end(), [](char c) { return c == '_' || c == ' '; }, '-');
  if (name.starts_with("--")) name.erase(0, 2);
  if (name == "job" || name == "shard")
    refuse("{}: '{}' belongs on the command line", origin, name);
  if (const OptionSpec* spec = find_option(name)) return *spec;
  std::vector<std::string> known;
  for (const OptionSpec& spec : option_table()) known.push_back(spec.name);
  refuse("{}: unknown key {}{}", origin, excerpt(trimmed(key)),
         suggestion(name.substr(0, 60), known));
}

}  // namespace

Settings read_job_file(const fs::path& path) {
  Settings settings;
  for (LineReader lines(path, limits::job_file_bytes); lines.next();) {
    const std::string origin = std::format("{} line {}", path.string(), lines.number());
    const std::string_view line = without_comment(lines.text());
    // Sections only arrange the file.
    if (line.empty() || (line.front() == '[' && line.back() == ']')) continue;
    const size_t sign = line.find_first_of("=:");
    const OptionSpec& spec = option_named(line.substr(0, sign), origin);
    const std::string value(sign == std::string::npos ? (spec.value.empty() ? "yes" : "")
                                                      : unquoted(trimmed(line.substr(sign + 1))));
    if (value.empty())
      refuse("{}: {} has no value; write `{} = VALUE`", origin, spec.name, spec.name);
    Setting& setting = settings[spec.name];
    if (std::ranges::count(setting.values, value) > 0) continue;
    if (!setting.values.empty() && !spec.repeats) {
      refuse("{}: {} was already given on {}", origin, spec.name, setting.origin);
    }
    setting.values.push_back(value);
    setting.origin = origin;
  }
  return settings;
}

}  // namespace chromatex
