#include "evaluation/splits/split_warnings.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"
#include "evaluation/scoring/interval.hpp"

namespace chromatex {
namespace {

void warn_of_overlap(SplitPlan& plan) {
  const auto [identical, near, shared] = plan.overlap;
  if (identical > 0) {
    warn(plan, "Test images identical to a training image, and left out of the rates: {}.",
         identical);
  }
  if (near > 0) {
    warn(plan, "Test rows that are near copies of a training image, and left out of the rates: {}.",
         near);
  }
  if (shared > 0) {
    warn(plan, "Groups {}, which makes the rate optimistic: {}.",
         plan.kind == SplitKind::cohort ? "that also trained the model"
                                        : "on both sides of the data's own split",
         shared);
  }
}

void name_one_sided_classes(SplitPlan& plan, std::string_view advice) {
  Indices untested = first_indices(plan.classes.size());
  Indices unseen;
  for (const Split& split : plan.splits) {
    const Indices tested = classes_in(plan, split.test);
    std::erase_if(untested, [&](int label) { return std::ranges::binary_search(tested, label); });
    std::ranges::set_difference(tested, classes_in(plan, split.train), std::back_inserter(unseen));
  }
  if (!untested.empty()) {
    warn(plan, "Classes with no test rows: {}.", quoted_few(pick(plan.classes, untested)));
  }
  plan.unseen_classes = pick(plan.classes, distinct(unseen));
  if (unseen.empty()) return;
  warn(plan, "Classes with no training rows{}, whose test rows all count as misses: {}{}.",
       plan.kind == SplitKind::folds ? " when their one fold is held out" : "",
       quoted_few(plan.unseen_classes), advice);
}

/// At a depth near the index's size, all models return the same rows. They are then compared at
/// the size of a class within the training part of a fold.
void choose_comparison_depth(SplitPlan& plan, const SplitOptions& options) {
  const int top = plan.compared_at = options.top;
  const Indices& train = plan.splits[0].train;
  if (options.task != Task::retrieve || std::ssize(train) >= int64_t{3} * top) return;
  const size_t classes = classes_in(plan, train).size();
  plan.compared_at = std::clamp(static_cast<int>(train.size() * 4 / (5 * classes)), 1, top);
  if (plan.compared_at == top) return;
  warn(plan,
       "With only {0} indexed rows, precision at {1} says little, so models are compared at {2}. "
       "Add --top {2} to report at that depth too.",
       train.size(), top, plan.compared_at);
}

void warn_of_few_groups(SplitPlan& plan) {
  Indices tested;
  for (const Split& split : plan.splits) tested.append_range(split.test);
  const double groups = effective_groups(pick(plan.groups, distinct(tested)));
  if (groups >= fewest_groups_for_variance) return;
  warn(plan,
       "The test rows amount to only {:.2g} groups of equal size, so the rate is very uncertain.",
       groups);
}

void warn_of_optimism(SplitPlan& plan, const SplitOptions& options) {
  if (options.protocol == Protocol::paper) {
    warn(plan, "The paper protocol {}, so the rate is optimistic.",
         options.task == Task::classify
             ? "chooses the subset size and the search by their test accuracy"
             : "learns from the images that it scores, and counts each query as its own hit");
  }
  if (options.ignore_groups) {
    warn(plan, "Groups are ignored, so related rows may train and test: the rate is optimistic.");
  }
}

}  // namespace

std::string quoted_few(const std::vector<std::string>& names) {
  const size_t shown = std::min<size_t>(names.size(), 8);
  return std::format("'{}'{}", joined(std::span(names).first(shown), "', '"),
                     shown < names.size() ? std::format(" and {} more", names.size() - shown) : "");
}

void warn_if_lopsided(SplitPlan& plan, const Indices& fold_of_group, int folds,
                      std::string_view advice) {
  std::vector<size_t> sizes(folds);
  for (int row : plan.rows) ++sizes[fold_of_group[plan.groups[row]]];
  const auto [fewest, most] = std::ranges::minmax(sizes);
  if (5 * fewest * folds >= 2 * plan.rows.size()) return;
  warn(plan,
       "The split is lopsided, since no group is divided: its parts hold from {} to {} rows{}.",
       fewest, most, advice);
}

void review_splits(SplitPlan& plan, const SplitOptions& options, std::string_view advice) {
  warn_of_overlap(plan);
  name_one_sided_classes(plan, advice);
  choose_comparison_depth(plan, options);
  warn_of_few_groups(plan);
  warn_of_optimism(plan, options);
}

void review_cohort(SplitPlan& plan, std::span<const std::string> known) {
  const std::vector<std::string> tested = pick(plan.classes, classes_in(plan, plan.splits[0].test));
  plan.unseen_classes = tested;
  std::erase_if(plan.unseen_classes,
                [&](const std::string& name) { return std::ranges::contains(known, name); });
  if (plan.unseen_classes == tested) {
    refuse("the model knows none of the data's classes, {}; its own are {}", quoted_few(tested),
           quoted_few({known.begin(), known.end()}));
  }
  warn_of_overlap(plan);
  if (!plan.unseen_classes.empty()) {
    warn(plan, "Classes that the model does not know, whose rows all count as misses: {}.",
         quoted_few(plan.unseen_classes));
  }
  warn_of_few_groups(plan);
}

}  // namespace chromatex
