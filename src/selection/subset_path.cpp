#include "selection/subset_path.hpp"

#include <algorithm>

namespace chromatex {
namespace {

SubsetPath::Step change_between(const Indices& before, const Subset& after) {
  SubsetPath::Step step{after.score, after.features.size(), {}, {}};
  auto next = after.features.begin();
  for (int feature : before) {
    if (next != after.features.end() && *next == feature) {
      ++next;
    } else {
      step.removed.push_back(feature);
    }
  }
  step.added.assign(next, after.features.end());
  return step;
}

}  // namespace

Subset SubsetPath::operator[](size_t step) const {
  Indices features;
  for (const Step& change : steps_ | std::views::take(step + 1)) {
    for (int feature : change.removed) std::erase(features, feature);
    features.append_range(change.added);
  }
  return {steps_.at(step).score, features};
}

Indices SubsetPath::features_up_to(size_t count) const {
  const size_t fitting = std::ranges::upper_bound(steps_, count, {}, &Step::size) - steps_.begin();
  return (*this)[std::max<size_t>(fitting, 1) - 1].features;
}

void SubsetPath::set(size_t step, const Subset& subset) {
  if (step + 1 < size()) steps_[step + 1] = change_between(subset.features, (*this)[step + 1]);
  steps_.resize(std::max(size(), step + 1));
  steps_[step] = change_between(step > 0 ? (*this)[step - 1].features : Indices(), subset);
}

}  // namespace chromatex
