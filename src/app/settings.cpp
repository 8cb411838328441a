#include "app/settings.hpp"

#include <format>

#include "core/error.hpp"
#include "core/text.hpp"
#include "features/gradients/moments_kernels.hpp"

namespace chromatex {
namespace {

/// Labelled fields in a scene may be a few pixels wide. Defaults that need more give way.
void fit_defaults_to_tile(const Settings& settings, int tile, FeatureOptions& features) {
  if (tile < 3) return;
  if (!settings.contains("features") && tile < gradients::smallest_side)
    std::erase(features.families, "gradients");
  if (!settings.contains("distances"))
    std::erase_if(features.distances, [&](int distance) { return 2 * distance + 1 > tile; });
}

}  // namespace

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
  fit_defaults_to_tile(settings, options.preparation.tile, options.features);
  validate(options);
  options.texts = texts_of(options);
  options.arguments = arguments_of(options);
  return options;
}

}  // namespace chromatex
