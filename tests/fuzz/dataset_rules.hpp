#pragma once

#include "core/text.hpp"
#include "dataset/dataset.hpp"
#include "fuzz/harness.hpp"

namespace chromatex {

/// What dataset.hpp promises.
inline void require_sound(const Dataset& dataset) {
  for (const std::string& text : dataset.problems) require(is_text(text));
  for (const std::string& text : dataset.notes) require(is_text(text));
  if (!dataset.problems.empty()) return;
  const Sample& first = dataset.samples.at(0);
  for (const Sample& sample : dataset.samples) {
    require(!sample.path.empty() && sample.line > 0);
    require(is_text(sample.path) && is_text(sample.label) && is_text(sample.group));
    require(sample.label.empty() == first.label.empty() || !sample.annotations.empty() ||
            !first.annotations.empty());
    require((sample.side == Side::unassigned) == (first.side == Side::unassigned));
  }
}

}  // namespace chromatex
