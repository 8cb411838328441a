#include "selection/search.hpp"

#include <algorithm>
#include <format>

namespace chromatex {

bool SearchSpace::contains(const Indices& subset) const {
  return subset.size() <= size && distinct(subset).size() == subset.size() &&
         std::ranges::all_of(subset, [&](size_t feature) { return feature < features; }) &&
         std::ranges::mismatch(forced, subset).in1 == forced.end();
}

const Outcome& first_best(const std::vector<Outcome>& outcomes) {
  const double best = std::ranges::max_element(outcomes, {}, &Outcome::score)->score;
  return *std::ranges::find_if(outcomes,
                               [&](const Outcome& outcome) { return outcome.score >= best - tie; });
}

std::string stop_reason(const SearchSpace& space, size_t size) {
  if (size == space.features) return std::format("chose all {} candidates", size);
  if (size == space.size) return std::format("reached the limit of {} features", size);
  return std::format(
      "no candidate is left after {} features: the others are constant, too strongly correlated "
      "with a chosen feature, or a combination of chosen features",
      size);
}

}  // namespace chromatex
