#pragma once

#include <format>

#include "evaluation/splits/split_plan.hpp"

// What a reader of the rate must know about the split that gave it.
namespace chromatex {

template <class... Args>
void warn(SplitPlan& plan, std::format_string<Args...> format, Args&&... args) {
  plan.warnings.push_back(std::format(format, std::forward<Args>(args)...));
}

/// The first eight names in quotes, and the number of the others.
std::string quoted_few(const std::vector<std::string>& names);

/// The classes of these rows, ascending.
inline Indices classes_in(const SplitPlan& plan, const Indices& rows) {
  return distinct(pick(plan.labels, rows));
}

/// Warns if the smallest fold has under two fifths of an even share. `advice` ends the sentence.
void warn_if_lopsided(SplitPlan& plan, const Indices& fold_of_group, int folds,
                      std::string_view advice);

/// Adds the warnings that follow from a plan's splits, and sets `unseen_classes` and `compared_at`.
void review_splits(SplitPlan& plan, const SplitOptions& options, std::string_view advice);

/// The same for the cohort of a saved model. Refuses one that has none of the `known` classes.
void review_cohort(SplitPlan& plan, std::span<const std::string> known);

}  // namespace chromatex
