#include "app/settings.hpp"

#include <format>

#include "core/error.hpp"
#include "core/text.hpp"

namespace chromatex {

void read_setting(const std::string& name, const Setting& setting,
                  const std::function<void(const std::string&)>& read) {
  const std::string value = joined(setting.values, ",");
  try {
    read(value);
  } catch (const Error& error) {
    if (setting.origin.empty()) refuse("--{} {}: {}", name, value, error.what());
    refuse("{}: {} = {}: {}", setting.origin, name, value, error.what());
  }
}

Options interpret(const Settings& settings) {
  Options options;
  for (const auto& [name, setting] : settings) {
    const OptionSpec* spec = find_option(name);
    if (spec == nullptr || !spec->read) continue;
    read_setting(name, setting, [&](const std::string& value) { spec->read(options, value); });
  }
  validate(options);
  options.texts = texts_of(options);
  options.arguments = arguments_of(options);
  return options;
}

}  // namespace chromatex
