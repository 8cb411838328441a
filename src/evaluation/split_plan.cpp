#include "evaluation/split_plan.hpp"

#include <algorithm>
#include <format>
#include <map>

#include "core/error.hpp"
#include "core/text.hpp"
#include "evaluation/folds.hpp"

namespace chromatex {
namespace {

std::string quoted_few(const std::vector<std::string>& names) {
  const size_t shown = std::min<size_t>(names.size(), 8);
  return std::format("'{}'{}", joined(std::span(names).first(shown), "', '"),
                     shown < names.size() ? std::format(" and {} more", names.size() - shown) : "");
}

class Designer {
 public:
  Designer(std::span<const RowFacts> facts, const SplitOptions& options)
      : facts_(facts), options_(options) {
    for (size_t row = 0; row < facts.size(); ++row) {
      if (facts[row].used) design_.rows.push_back(static_cast<int>(row));
    }
    number_classes();
    design_.groups = spread(options.ignore_groups ? first_indices(design_.rows.size())
                                                  : groups_among(facts, design_.rows));
  }

  SplitPlan draw(std::span<const int> kept) && {
    const Indices& rows = design_.rows;
    const bool labelled = !facts_[0].label.empty();
    if (labelled) require_two_classes(rows, "the data");
    if (!labelled) {
      design_.kind = SplitKind::all;
      design_.splits.push_back({rows, {}, Indices(rows.size(), -1), 0});
      return std::move(design_);
    }
    if (options_.task == Task::retrieve && options_.protocol == Protocol::paper) {
      design_.kind = SplitKind::all;
      add_trial(rows, rows);
    } else if (options_.folds > 0) {
      design_.kind = SplitKind::folds;
      split_in_folds();
    } else if (facts_[0].side != Side::unassigned) {
      design_.kind = SplitKind::own;
      follow_own_split();
    } else {
      design_.kind = SplitKind::made;
      split_in_half(kept);
    }
    choose_comparison_depth();
    warn_of_optimism();
    return std::move(design_);
  }

 private:
  template <class... Args>
  void warn(std::format_string<Args...> format, Args&&... args) {
    design_.warnings.push_back(std::format(format, std::forward<Args>(args)...));
  }

  /// Values for the rows in use, as values for all rows.
  Indices spread(const Indices& values) const {
    Indices all(facts_.size(), -1);
    for (size_t k = 0; k < values.size(); ++k) all[design_.rows[k]] = values[k];
    return all;
  }

  void number_classes() {
    std::map<std::string_view, int> numbers;
    for (int row : design_.rows) numbers[facts_[row].label];
    for (auto& [name, number] : numbers) {
      number = static_cast<int>(design_.classes.size());
      design_.classes.emplace_back(name);
    }
    Indices labels;
    for (int row : design_.rows) labels.push_back(numbers[facts_[row].label]);
    design_.labels = spread(labels);
    if (facts_[0].label.empty()) design_.classes.clear();
  }

  void require_two_classes(const Indices& rows, std::string_view where) const {
    const Indices present = distinct(pick(design_.labels, rows));
    if (present.size() >= 2) return;
    refuse("{} has only the class '{}', and at least two are needed{}", where,
           design_.classes[present[0]], advice_);
  }

  Indices deal(int folds, std::span<const int> fixed) const {
    const Indices labels = pick(design_.labels, design_.rows);
    const Indices groups = pick(design_.groups, design_.rows);
    const Indices counts = groups_per_class(labels, groups, design_.classes.size());
    Indices sizes(counts.size());
    for (int label : labels) ++sizes[label];
    std::vector<std::string> lone;
    std::vector<std::string> undivided;
    for (size_t label = 0; label < counts.size(); ++label) {
      if (counts[label] < 2)
        (sizes[label] < 2 ? lone : undivided).push_back(design_.classes[label]);
    }
    if (!lone.empty()) {
      refuse(
          "a class needs two images, one to train on and one to test: {} {} only one. Add "
          "images, leave the class out, or give your own split",
          quoted_few(lone), lone.size() == 1 ? "has" : "have");
    }
    if (!undivided.empty()) {
      refuse(
          "too few groups to train on some and test on others: {} {} only one. A group is a named "
          "group, or an image with its tiles and copies, and is never divided. Add images, or use "
          "--ignore-groups, which makes the rate optimistic",
          quoted_few(undivided), undivided.size() == 1 ? "has" : "have");
    }
    const int group_count = *std::max_element(groups.begin(), groups.end()) + 1;
    if (folds > group_count) refuse("--folds {} is more than the {} groups", folds, group_count);
    return deal_folds(labels, groups, folds, {options_.seed, "test rows"}, fixed);
  }

  void add_trial_for(const Indices& folds, int test_fold) {
    Indices sides[2];
    for (size_t k = 0; k < folds.size(); ++k)
      sides[folds[k] == test_fold].push_back(design_.rows[k]);
    if (sides[0].empty() || sides[1].empty()) {
      refuse("the groups leave one side of a split empty; use fewer --folds, or add groups{}",
             advice_);
    }
    add_trial(sides[0], sides[1]);
  }

  void split_in_folds() {
    const Indices folds = deal(options_.folds, {});
    for (int fold = 0; fold < options_.folds; ++fold) add_trial_for(folds, fold);
    add_trial(design_.rows, {});
  }

  void split_in_half(std::span<const int> kept) {
    Indices fixed;
    if (!kept.empty()) {
      // Where a group now holds rows of both old sides, the test side wins.
      Indices sides_seen(design_.rows.size());
      for (int row : design_.rows) {
        if (kept[row] >= 0) sides_seen[design_.groups[row]] |= 1 << kept[row];
      }
      size_t moved = 0;
      for (int row : design_.rows) {
        const int seen = sides_seen[design_.groups[row]];
        fixed.push_back(seen >= 2 ? 1 : seen - 1);
        moved += kept[row] == 0 && seen == 3;
      }
      design_.redrawn = moved * 10 > fixed.size();
      if (design_.redrawn) fixed.clear();
    }
    if (!fixed.empty()) {
      advice_ =
          ". Old test rows stay test rows; delete splits/ in the output folder to draw them anew";
    }
    add_trial_for(deal(2, fixed), 1);
    name_unseen_classes();
  }

  void follow_own_split() {
    const auto [train, test, overlap] = own_split(facts_, design_.rows);
    const auto [identical, near, shared] = design_.overlap = overlap;
    if (train.empty()) refuse("the data's own split has no training rows");
    if (test.empty()) {
      refuse("the data's own split has no test rows{}; remove the split, or use --folds 5",
             identical == 0 ? "" : " that differ from its training rows");
    }
    if (identical > 0) {
      warn("Test images identical to a training image, and left out of the rates: {}.", identical);
    }
    if (shared > 0) {
      warn("Groups on both sides of the data's own split, which makes the rate optimistic: {}.",
           shared);
    }
    // Each side is grouped by itself, so that test rows cannot shape the validation folds.
    if (!options_.ignore_groups) {
      const Indices groups = groups_among(facts_, train);
      for (int row : design_.rows) design_.groups[row] += static_cast<int>(train.size());
      for (size_t k = 0; k < train.size(); ++k) design_.groups[train[k]] = groups[k];
    }
    add_trial(train, test);
    name_unseen_classes();
  }

  void name_unseen_classes() {
    const Split& trial = design_.splits[0];
    const Indices trained = distinct(pick(design_.labels, trial.train));
    for (int label : distinct(pick(design_.labels, trial.test))) {
      if (std::binary_search(trained.begin(), trained.end(), label)) continue;
      design_.unseen_classes.push_back(design_.classes[label]);
    }
    Indices untested;
    std::ranges::set_difference(trained, distinct(pick(design_.labels, trial.test)),
                                std::back_inserter(untested));
    if (!untested.empty())
      warn("Classes with no test rows: {}.", quoted_few(pick(design_.classes, untested)));
    if (design_.unseen_classes.empty()) return;
    warn("Classes with no training rows, whose test rows all count as misses: {}{}.",
         quoted_few(design_.unseen_classes), advice_);
  }

  void add_trial(const Indices& train, const Indices& test) {
    require_two_classes(train, "the training side");
    ValidationFolds folds = deal_validation_folds(pick(design_.labels, train),
                                                  pick(design_.groups, train), options_.seed);
    const std::vector<std::string> unvalidated = pick(design_.classes, folds.left_out);
    if (options_.expand >= std::ssize(train)) {
      refuse("--expand {} would average all {} indexed rows", options_.expand, train.size());
    }
    design_.splits.push_back({train, test, std::move(folds.of_row), folds.count});
    if (design_.splits.size() > 1) return;
    if (design_.splits[0].fold_count == 0) {
      warn("There are too few training groups to validate, so the largest model is used as it is.");
    } else if (!unvalidated.empty()) {
      warn("Validation leaves out classes with one training group: {}.", quoted_few(unvalidated));
    }
  }

  /// At a depth near the index's size, all models return the same rows. A fold's share of one
  /// class then tells them apart.
  void choose_comparison_depth() {
    const int top = design_.compared_at = options_.top;
    const Indices& train = design_.splits[0].train;
    if (options_.task != Task::retrieve || std::ssize(train) >= int64_t{3} * top) return;
    const size_t classes = distinct(pick(design_.labels, train)).size();
    design_.compared_at = std::clamp(static_cast<int>(train.size() * 4 / (5 * classes)), 1, top);
    if (design_.compared_at == top) return;
    warn(
        "With only {} indexed rows, precision at {} says little, so models are compared at {}. "
        "Add --top {} to report at that depth too.",
        train.size(), top, design_.compared_at, design_.compared_at);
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
  SplitPlan design_;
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
  return Designer(facts, options).draw(kept);
}

}  // namespace chromatex
