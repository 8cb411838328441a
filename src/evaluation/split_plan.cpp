#include "evaluation/split_plan.hpp"

#include <algorithm>
#include <format>
#include <map>

#include "core/error.hpp"
#include "core/text.hpp"
#include "evaluation/folds.hpp"
#include "evaluation/interval.hpp"

namespace chromatex {
namespace {

std::string quoted_few(const std::vector<std::string>& names) {
  const size_t shown = std::min<size_t>(names.size(), 8);
  return std::format("'{}'{}", joined(std::span(names).first(shown), "', '"),
                     shown < names.size() ? std::format(" and {} more", names.size() - shown) : "");
}

class SplitPlanner {
 public:
  SplitPlanner(std::span<const RowFacts> facts, const SplitOptions& options)
      : facts_(facts), options_(options) {
    plan_.rows = first_indices(facts.size());
    std::erase_if(plan_.rows, [&](int row) { return !facts[row].used; });
    plan_.labels = plan_.groups = Indices(facts.size(), -1);
    std::map<std::string_view, int> numbers;
    for (int row : plan_.rows) numbers[facts[row].label];
    for (auto& [name, number] : numbers) {
      number = static_cast<int>(plan_.classes.size());
      if (!name.empty()) plan_.classes.emplace_back(name);
    }
    for (int row : plan_.rows) plan_.labels[row] = numbers[facts[row].label];
    number_groups(plan_.rows, 0);
  }

  SplitPlan plan(std::span<const int> kept) && {
    const Indices& rows = plan_.rows;
    if (plan_.classes.empty()) {
      plan_.splits.push_back({rows, {}, Indices(rows.size(), -1), 0});
      return std::move(plan_);
    }
    require_two_classes(rows, "the data");
    if (options_.task == Task::retrieve && options_.protocol == Protocol::paper) {
      add_split(rows, rows);
    } else if (options_.folds > 0) {
      split_in_folds();
    } else if (facts_[0].side != Side::unassigned) {
      follow_own_split();
    } else {
      split_in_half(kept);
    }
    choose_comparison_depth();
    warn_of_few_groups();
    warn_of_optimism();
    return std::move(plan_);
  }

 private:
  template <class... Args>
  void warn(std::format_string<Args...> format, Args&&... args) {
    plan_.warnings.push_back(std::format(format, std::forward<Args>(args)...));
  }

  void number_groups(const Indices& rows, int first) {
    const Indices groups =
        options_.ignore_groups ? first_indices(rows.size()) : groups_among(facts_, rows);
    for (size_t k = 0; k < rows.size(); ++k) plan_.groups[rows[k]] = first + groups[k];
  }

  Indices classes_in(const Indices& rows) const { return distinct(pick(plan_.labels, rows)); }

  void require_two_classes(const Indices& rows, std::string_view where) const {
    const Indices present = classes_in(rows);
    if (present.size() >= 2) return;
    refuse("{} has only the class '{}', and at least two are needed{}", where,
           plan_.classes[present[0]], advice_);
  }

  void require_two_groups_a_class() const {
    const Indices labels = pick(plan_.labels, plan_.rows);
    const Indices counts =
        groups_per_class(labels, pick(plan_.groups, plan_.rows), plan_.classes.size());
    Indices sizes(counts.size());
    for (int label : labels) ++sizes[label];
    std::vector<std::string> lone;
    std::vector<std::string> undivided;
    for (size_t label = 0; label < counts.size(); ++label) {
      if (counts[label] < 2) (sizes[label] < 2 ? lone : undivided).push_back(plan_.classes[label]);
    }
    if (!lone.empty()) {
      refuse(
          "a class needs two images, one to train on and one to test: {} {} only one. Add "
          "images, leave the class out, or give your own split",
          quoted_few(lone), lone.size() == 1 ? "has" : "have");
    }
    if (undivided.empty()) return;
    refuse(
        "too few groups to train on some and test on others: {} {} only one. A group is a named "
        "group, an image with its tiles and near copies, or equal rows of a table, and is never "
        "divided. Add data, or use --ignore-groups, which makes the rate optimistic",
        quoted_few(undivided), undivided.size() == 1 ? "has" : "have");
  }

  /// The fold of each group. An image counts once however many tiles it has, so that every tiling
  /// gets the same folds. `fixed` is empty, or gives each group's fold or -1.
  Indices deal(int folds, std::span<const int> fixed = {}) const {
    require_two_groups_a_class();
    Indices images = plan_.rows;
    const auto image_of = [&](int row) {
      return std::tuple(facts_[row].sample, plan_.labels[row], plan_.groups[row]);
    };
    images.erase(std::ranges::unique(images, {}, image_of).begin(), images.end());
    const int groups = std::ranges::max(plan_.groups) + 1;
    if (folds > groups) refuse("--folds {} is more than the {} groups", folds, groups);
    return deal_folds(pick(plan_.labels, images), pick(plan_.groups, images), folds,
                      {options_.seed, "test rows"}, fixed);
  }

  void hold_out(const Indices& fold_of_group, int fold) {
    Indices train;
    Indices test;
    for (int row : plan_.rows) {
      (fold_of_group[plan_.groups[row]] == fold ? test : train).push_back(row);
    }
    if (train.empty() || test.empty()) {
      refuse("the groups leave one side of a split empty; use fewer --folds, or add groups{}",
             advice_);
    }
    add_split(train, test);
  }

  /// Names a smallest part that has under two fifths of an even share.
  void warn_if_lopsided(const Indices& fold_of_group, int folds) {
    std::vector<size_t> sizes(folds);
    for (int row : plan_.rows) ++sizes[fold_of_group[plan_.groups[row]]];
    const auto [fewest, most] = std::ranges::minmax(sizes);
    if (5 * fewest * folds >= 2 * plan_.rows.size()) return;
    warn("The split is lopsided, since no group is divided: its parts hold from {} to {} rows{}.",
         fewest, most, advice_);
  }

  void split_in_folds() {
    plan_.kind = SplitKind::folds;
    const Indices folds = deal(options_.folds);
    for (int fold = 0; fold < options_.folds; ++fold) hold_out(folds, fold);
    add_split(plan_.rows, {});
    warn_if_lopsided(folds, options_.folds);
    const auto own_test = std::ranges::count(pick(facts_, plan_.rows), Side::test, &RowFacts::side);
    if (own_test == 0) return;
    warn(
        "--folds sets the data's own split aside: its {} test rows train too, so this is not the "
        "rate on that test set.",
        own_test);
  }

  /// Each group's side in the kept split, or nothing if the groups no longer fit it.
  Indices kept_sides(std::span<const int> kept) {
    if (kept.empty()) return {};
    // A group that now holds rows of both old sides goes to the test side.
    Indices sides(plan_.rows.size(), -1);
    for (int row : plan_.rows) {
      sides[plan_.groups[row]] = std::max(sides[plan_.groups[row]], kept[row]);
    }
    const auto moved = std::ranges::count_if(
        plan_.rows, [&](int row) { return kept[row] == 0 && sides[plan_.groups[row]] == 1; });
    plan_.redrawn = moved * 10 > std::ssize(plan_.rows);
    if (plan_.redrawn) return {};
    advice_ =
        ". Old test rows stay test rows; delete splits/ in the output folder to draw them anew";
    return sides;
  }

  void split_in_half(std::span<const int> kept) {
    plan_.kind = SplitKind::made;
    const Indices sides = deal(2, kept_sides(kept));
    hold_out(sides, 1);
    warn_if_lopsided(sides, 2);
    name_one_sided_classes();
  }

  void follow_own_split() {
    plan_.kind = SplitKind::own;
    const auto [train, test, overlap] = own_split(facts_, plan_.rows);
    const auto [identical, near, shared] = plan_.overlap = overlap;
    if (train.empty()) refuse("the data's own split has no training rows");
    if (test.empty()) {
      refuse("the data's own split has no test rows{}; remove the split, or use --folds 5",
             identical + near == 0 ? "" : " that differ from its training rows");
    }
    if (identical > 0) {
      warn("Test images identical to a training image, and left out of the rates: {}.", identical);
    }
    if (near > 0) {
      warn("Test rows that are near copies of a training image, and left out of the rates: {}.",
           near);
    }
    if (shared > 0) {
      warn("Groups on both sides of the data's own split, which makes the rate optimistic: {}.",
           shared);
    }
    // Each side is grouped by itself, so that test rows cannot shape the validation folds.
    for (int row : plan_.rows) plan_.groups[row] += static_cast<int>(train.size());
    number_groups(train, 0);
    add_split(train, test);
    name_one_sided_classes();
  }

  void name_one_sided_classes() {
    const auto only_in = [&](const Indices& side, const Indices& other) {
      Indices labels;
      std::ranges::set_difference(classes_in(side), classes_in(other), std::back_inserter(labels));
      return pick(plan_.classes, labels);
    };
    const Split& split = plan_.splits[0];
    if (const auto untested = only_in(split.train, split.test); !untested.empty()) {
      warn("Classes with no test rows: {}.", quoted_few(untested));
    }
    plan_.unseen_classes = only_in(split.test, split.train);
    if (plan_.unseen_classes.empty()) return;
    warn("Classes with no training rows, whose test rows all count as misses: {}{}.",
         quoted_few(plan_.unseen_classes), advice_);
  }

  void add_split(const Indices& train, const Indices& test) {
    require_two_classes(train, "the training side");
    if (options_.expand >= std::ssize(train)) {
      refuse("--expand {} would average all {} indexed rows", options_.expand, train.size());
    }
    ValidationFolds folds =
        deal_validation_folds(pick(plan_.labels, train), pick(plan_.groups, train), options_.seed);
    plan_.splits.push_back({train, test, std::move(folds.of_row), folds.count});
    if (plan_.splits.size() > 1) return;
    if (folds.count == 0) {
      warn("There are too few training groups to validate, so the largest model is used as it is.");
    } else if (!folds.left_out.empty()) {
      warn("Validation leaves out classes with one training group: {}.",
           quoted_few(pick(plan_.classes, folds.left_out)));
    }
  }

  /// At a depth near the index's size, all models return the same rows. They are then compared at
  /// the size of a class within the training part of a fold.
  void choose_comparison_depth() {
    const int top = plan_.compared_at = options_.top;
    const Indices& train = plan_.splits[0].train;
    if (options_.task != Task::retrieve || std::ssize(train) >= int64_t{3} * top) return;
    const size_t classes = classes_in(train).size();
    plan_.compared_at = std::clamp(static_cast<int>(train.size() * 4 / (5 * classes)), 1, top);
    if (plan_.compared_at == top) return;
    warn(
        "With only {0} indexed rows, precision at {1} says little, so models are compared at {2}. "
        "Add --top {2} to report at that depth too.",
        train.size(), top, plan_.compared_at);
  }

  void warn_of_few_groups() {
    Indices tested;
    for (const Split& split : plan_.splits) tested.append_range(pick(plan_.groups, split.test));
    const double groups = effective_groups(tested);
    if (groups >= fewest_groups_for_variance) return;
    warn("The test rows amount to only {:.2g} groups of equal size, so the rate is very uncertain.",
         groups);
  }

  void warn_of_optimism() {
    if (options_.protocol == Protocol::paper) {
      warn("The paper protocol {}, so the rate is optimistic.",
           options_.task == Task::classify
               ? "chooses the subset size and the search by their test accuracy"
               : "learns from the images that it scores, and counts each query as its own hit");
    }
    if (options_.ignore_groups) {
      warn("Groups are ignored, so related rows may train and test: the rate is optimistic.");
    }
  }

  std::span<const RowFacts> facts_;
  const SplitOptions& options_;
  std::string_view advice_;  // for problems that a kept split may cause
  SplitPlan plan_;
};

}  // namespace

Indices Split::fold_rows(int fold, bool inside) const {
  Indices rows;
  for (size_t k = 0; k < train.size(); ++k) {
    if ((folds[k] == fold) == inside) rows.push_back(train[k]);
  }
  return rows;
}

SplitPlan plan_splits(std::span<const RowFacts> facts, const SplitOptions& options,
                      std::span<const int> kept) {
  return SplitPlanner(facts, options).plan(kept);
}

}  // namespace chromatex
