#include "selection/criterion.hpp"

namespace chromatex {

std::unique_ptr<Criterion> neighbour_criterion(const TrainingColumns&, const SelectionOptions&) {
  fail("the knn and precision criteria are not built yet");
}

}  // namespace chromatex
