#include "features/name_positions.hpp"

#include <string_view>
#include <unordered_map>

#include "core/error.hpp"
#include "core/text.hpp"

namespace chromatex {

Indices name_positions(std::span<const std::string> names, std::span<const std::string> known) {
  std::unordered_map<std::string_view, int> position_of;
  for (size_t position = 0; position < known.size(); ++position) {
    position_of.emplace(known[position], position);
  }
  Indices positions;
  for (const std::string& name : names) {
    const auto found = position_of.find(name);
    if (found == position_of.end()) {
      refuse("there is no feature named '{}'{}", name, suggestion(name, known));
    }
    positions.push_back(found->second);
  }
  return positions;
}

}  // namespace chromatex
