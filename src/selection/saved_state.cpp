#include "selection/saved_state.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/error.hpp"

namespace chromatex {
namespace {

bool is_whole_below(double value, size_t bound) {
  return value >= 0 && value < static_cast<double>(bound) && value == std::floor(value);
}

}  // namespace

void SavedState::require(bool sound, const std::string& name) {
  if (!sound) {
    refuse("the search's checkpoint is damaged, or is another search's: '{}' does not fit", name);
  }
}

const std::vector<double>& SavedState::numbers(const std::string& name) const {
  require(record_.contains(name), name);
  const std::vector<double>& values = record_.at(name);
  require(std::ranges::all_of(values, [](double value) { return std::isfinite(value); }), name);
  return values;
}

const std::vector<double>& SavedState::numbers(const std::string& name, size_t count) const {
  const std::vector<double>& values = numbers(name);
  require(values.size() == count, name);
  return values;
}

size_t SavedState::whole(const std::string& name, size_t most) const {
  const double value = numbers(name, 1).front();
  require(is_whole_below(value, most + 1), name);
  return static_cast<size_t>(value);
}

Indices SavedState::subset(const std::string& name, std::span<const double> values) const {
  for (double value : values) require(is_whole_below(value, space_.features), name);
  Indices features(values.begin(), values.end());
  require(features.size() <= space_.size &&
              std::set(features.begin(), features.end()).size() == features.size() &&
              std::ranges::mismatch(space_.forced, features).in1 == space_.forced.end(),
          name);
  return features;
}

}  // namespace chromatex
