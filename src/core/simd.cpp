#include "core/simd.hpp"

#include <hwy/targets.h>

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"

namespace chromatex {
namespace {

const std::vector<int64_t>& target_bits() {
  static const std::vector<int64_t> bits = hwy::SupportedAndGeneratedTargets();
  return bits;
}

}  // namespace

std::vector<std::string> simd_targets() {
  std::vector<std::string> names;
  for (int64_t bit : target_bits()) {
    std::string& name = names.emplace_back(hwy::TargetName(bit));
    for (char& letter : name) letter = static_cast<char>(std::tolower(letter));
  }
  return names;
}

void use_simd_target(std::string_view target) {
  const std::vector<std::string> names = simd_targets();
  const auto found = std::find(names.begin(), names.end(), target);
  if (found == names.end()) {
    refuse("the instruction set '{}' is not among this CPU's: {}", target, joined(names, ", "));
  }
  // Better targets have lower bits.
  hwy::DisableTargets(target_bits()[found - names.begin()] - 1);
  hwy::GetChosenTarget().Update(hwy::SupportedTargets());
}

}  // namespace chromatex
