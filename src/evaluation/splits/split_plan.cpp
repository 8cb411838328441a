#include "evaluation/splits/split_plan.hpp"

#include <algorithm>
#include <format>
#include <map>
#include <ranges>
#include <set>

#include "core/error.hpp"
#include "core/fingerprint.hpp"
#include "core/text.hpp"
#include "evaluation/splits/folds.hpp"
#include "evaluation/splits/split_warnings.hpp"

namespace chromatex {
namespace {

class SplitPlanner {
 public:
  SplitPlanner(std::span<const RowFacts> facts, const SplitOptions& options,
               std::span<const std::string> more_classes = {})
      : facts_(facts), options_(options) {
    plan_.rows = first_indices(facts.size());
    std::erase_if(plan_.rows, [&](int row) { return !facts[row].used; });
    plan_.labels = plan_.groups = Indices(facts.size(), -1);
    std::map<std::string_view, int> numbers;
    for (int row : plan_.rows) numbers[facts[row].label];
    for (const std::string& name : more_classes) numbers[name];
    for (auto& [name, number] : numbers) {
      number = static_cast<int>(plan_.classes.size());
      if (!name.empty()) plan_.classes.emplace_back(name);
    }
    for (int row : plan_.rows) plan_.labels[row] = numbers[facts[row].label];
    number_groups(facts_, plan_.rows);
  }

  SplitPlan plan(std::span<const int> kept) && {
    const Indices& rows = plan_.rows;
    if (plan_.classes.empty()) {
      plan_.splits.push_back({rows, {}, Indices(rows.size(), -1), 0});
      return std::move(plan_);
    }
    require_two_classes(rows, "the data");
    plan_.repeats = options_.repeats;
    if (tests_training_rows()) {
      refuse_repeats("the paper protocol's are");
      add_split(rows, rows);
    } else if (options_.folds == own_folds) {
      follow_own_folds();
    } else if (options_.folds == fold_for_each_group) {
      hold_out_each_group();
    } else if (options_.folds > 0) {
      split_in_folds();
    } else if (facts_[0].side != Side::unassigned) {
      follow_own_split();
    } else {
      split_in_half(kept);
    }
    if (plan_.group_names.empty()) name_groups();
    review_splits(plan_, options_, advice_);
    return std::move(plan_);
  }

  SplitPlan cohort(std::span<const std::string> known) && {
    plan_.kind = SplitKind::cohort;
    const OwnSplits own = split_by_side();
    if (own.test[0].empty())
      refuse("the model was trained on all of this data, so nothing is left to test");
    plan_.overlap = own.overlap;
    plan_.overlap.identical_images =
        std::ranges::distance(own.train[0] | std::views::chunk_by([&](int a, int b) {
                                return facts_[a].sample == facts_[b].sample;
                              }));
    plan_.splits.push_back({{}, own.test[0], {}});
    name_groups();
    review_cohort(plan_, known);
    return std::move(plan_);
  }

 private:
  OwnSplits split_by_side() const {
    Indices sides;
    for (const RowFacts& row : facts_) sides.push_back(row.side == Side::test);
    return own_splits(facts_, plan_.rows, sides, {1});
  }

  void number_groups(std::span<const RowFacts> facts, const Indices& rows) {
    const Indices groups =
        options_.ignore_groups ? first_indices(rows.size()) : groups_among(facts, rows);
    for (size_t k = 0; k < rows.size(); ++k) plan_.groups[rows[k]] = groups[k];
  }

  /// The number of groups that each class has among `rows`.
  Indices group_counts(const Indices& rows) const {
    return groups_per_class(pick(plan_.labels, rows), pick(plan_.groups, rows),
                            plan_.classes.size());
  }

  /// A class that is annotated in only one group of `rows` is grouped by its regions instead.
  void fall_back_on_regions(const Indices& rows) {
    const Indices counts = group_counts(rows);
    Indices lacking = rows;
    std::erase_if(lacking,
                  [&](int row) { return facts_[row].region < 0 || counts[plan_.labels[row]] > 1; });
    if (lacking.empty() || options_.ignore_groups) return;
    std::vector<RowFacts> regions(facts_.begin(), facts_.end());
    by_region_.resize(facts_.size());
    for (int row : lacking) {
      const uint64_t region = Fingerprint::of(facts_[row].picture, facts_[row].region).low;
      regions[row] = {.label = {}, .group = {}, .picture = region};
      by_region_[row] = true;
    }
    number_groups(regions, rows);
    plan_.by_regions = true;
    warn(
        plan_,
        "Classes that are annotated in only one image or group are grouped by polygon or connected "
        "region: {}. So their {} holds for new regions of these images, and not for new images.",
        quoted_few(pick(plan_.classes, classes_in(plan_, lacking))),
        plan_.kind == SplitKind::own ? "validation" : "rate");
  }

  /// A group takes the names that the user gave to its rows, or else its first image's path.
  void name_groups() {
    plan_.group_names.resize(std::ranges::max(plan_.groups) + 1);
    std::map<int, std::set<std::string>> given;
    for (int row : plan_.rows) {
      const RowFacts& facts = facts_[row];
      std::string& name = plan_.group_names[plan_.groups[row]];
      if (plan_.by_regions && by_region_[row]) {
        name = std::format("{} region {}", facts.path, facts.region);
      } else if (!facts.group.empty() && !options_.ignore_groups) {
        given[plan_.groups[row]].emplace(facts.group);
      } else if (name.empty()) {
        name = facts.path;
      }
    }
    std::vector<std::string> merged;
    for (const auto& [group, names] : given) {
      const std::vector<std::string> list(names.begin(), names.end());
      const size_t shown = std::min<size_t>(list.size(), 3);
      plan_.group_names[group] =
          joined(std::span(list).first(shown), " + ") + (shown < list.size() ? " + ..." : "");
      if (list.size() > 1) merged.push_back(plan_.group_names[group]);
    }
    if (!merged.empty()) {
      warn(plan_, "Groups that hold copies of each other's rows count as one: {}.",
           quoted_few(merged));
    }
    const bool divided = plan_.overlap.shared_groups > 0 || tests_training_rows() ||
                         (plan_.by_regions && plan_.kind != SplitKind::own);
    if (!given.empty() && !divided) plan_.independent = Independent::groups;
  }

  bool tests_training_rows() const {
    return options_.task == Task::retrieve && options_.protocol == Protocol::paper;
  }

  void require_two_classes(const Indices& rows, std::string_view where) const {
    const Indices present = classes_in(plan_, rows);
    if (present.size() >= 2) return;
    refuse("{} has only the class '{}', and at least two are needed{}", where,
           plan_.classes[present[0]], advice_);
  }

  void require_two_groups_a_class() const {
    const Indices counts = group_counts(plan_.rows);
    Indices sizes(counts.size());
    for (int row : plan_.rows) ++sizes[plan_.labels[row]];
    std::vector<std::string> lone;
    std::vector<std::string> undivided;
    for (size_t label = 0; label < counts.size(); ++label) {
      if (counts[label] < 2) (sizes[label] < 2 ? lone : undivided).push_back(plan_.classes[label]);
    }
    if (plan_.by_regions && lone.size() + undivided.size() > 0) {
      lone.append_range(undivided);
      refuse(
          "a class needs tiles in two annotated regions, one to train on and one to test: {} {} "
          "them in only one. Use a smaller --tile, or annotate more",
          quoted_few(lone), lone.size() == 1 ? "has" : "have");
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
        "divided. Add data; or use --folds groups, which counts such a class as missed, or "
        "--ignore-groups, which makes the rate optimistic",
        quoted_few(undivided), undivided.size() == 1 ? "has" : "have");
  }

  /// The fold of each group. An image counts once however many tiles it has, so that every tiling
  /// gets the same folds. `fixed` is empty, or gives each group's fold or -1.
  Indices deal(int folds, int repeat, std::span<const int> fixed = {}) const {
    Indices images = plan_.rows;
    const auto image_of = [&](int row) {
      return std::tuple(facts_[row].sample, plan_.labels[row], plan_.groups[row]);
    };
    images.erase(std::ranges::unique(images, {}, image_of).begin(), images.end());
    const int groups = std::ranges::max(plan_.groups) + 1;
    if (folds > groups) refuse("--folds {} is more than the {} groups", folds, groups);
    return deal_folds(pick(plan_.labels, images), pick(plan_.groups, images), folds,
                      {options_.seed, "test rows", static_cast<uint64_t>(repeat)}, fixed);
  }

  void hold_out(const Indices& fold_of_group, int fold, int repeat, std::string name = "") {
    Indices train;
    Indices test;
    for (int row : plan_.rows) {
      (fold_of_group[plan_.groups[row]] == fold ? test : train).push_back(row);
    }
    if (train.empty() || test.empty()) {
      refuse("the groups leave one side of a split empty; use fewer --folds, or add groups{}",
             advice_);
    }
    add_split(train, test, repeat, std::move(name));
  }

  /// Every split lists its rows, so their product bounds the plan's memory.
  void require_few_splits(size_t count) const {
    const size_t most = std::min<size_t>(10'000, (size_t{1} << 28) / plan_.rows.size());
    if (count <= most) return;
    refuse(
        "this would fit {} models, and the limit for {} rows is {}; use fewer --folds or --repeats",
        count, plan_.rows.size(), most);
  }

  void refuse_repeats(std::string_view splits) const {
    if (options_.repeats == 1) return;
    refuse("--repeats draws the test rows anew, but {} the same every time; use --folds 5 with it",
           splits);
  }

  void split_in_folds() {
    require_few_splits(static_cast<size_t>(options_.folds) * options_.repeats);
    fall_back_on_regions(plan_.rows);
    require_two_groups_a_class();
    for (int repeat = 0; repeat < options_.repeats; ++repeat) {
      const Indices folds = deal(options_.folds, repeat);
      for (int fold = 0; fold < options_.folds; ++fold) {
        hold_out(folds, fold, repeat, std::to_string(fold + 1));
      }
      if (repeat == 0) warn_if_lopsided(plan_, folds, options_.folds, advice_);
    }
    finish_folds();
  }

  void hold_out_each_group() {
    refuse_repeats("--folds groups is");
    if (options_.ignore_groups) refuse("--folds groups cannot go with --ignore-groups");
    fall_back_on_regions(plan_.rows);
    const Indices groups = first_indices(std::ranges::max(plan_.groups) + 1);
    const auto is_named = [&](int row) { return !facts_[row].group.empty(); };
    if (groups.size() == plan_.rows.size() && std::ranges::none_of(plan_.rows, is_named)) {
      refuse(
          "--folds groups leaves out one group at a time, and the data names none. Use a group "
          "column or --group-pattern, or give a number of folds");
    }
    if (groups.size() < 2) refuse("--folds groups needs two groups, and all rows are in one");
    require_few_splits(groups.size());
    name_groups();
    for (int group : groups) hold_out(groups, group, 0, plan_.group_names[group]);
    finish_folds();
  }

  void follow_own_folds() {
    refuse_repeats("the data's own folds are");
    // Shorter names come first, so that numbers are in their order.
    std::map<std::pair<size_t, std::string_view>, Indices> folds;
    for (int row : plan_.rows) folds[{facts_[row].fold.size(), facts_[row].fold}].push_back(row);
    if (const auto missing = folds.find({0, ""}); missing != folds.end()) {
      if (folds.size() == 1) {
        refuse("--folds own needs a column named fold; --column fold=NAME picks another");
      }
      refuse("--folds own needs a fold for every row, but {} lack one, such as '{}'",
             missing->second.size(), facts_[missing->second[0]].path);
    }
    if (folds.size() < 2) refuse("--folds own needs two folds, and the fold column has one value");
    require_few_splits(folds.size());
    Indices parts(facts_.size());
    std::vector<std::string> names;
    for (const auto& [key, rows] : folds) {
      if (const Indices classes = classes_in(plan_, rows); classes.size() == 1) {
        refuse(
            "the fold '{}' holds only one class, '{}'. Mix the classes in each fold; or, if the "
            "folds "
            "are patients or the like, make them the groups and use --folds groups",
            key.second, plan_.classes[classes[0]]);
      }
      for (int row : rows) parts[row] = static_cast<int>(names.size());
      names.emplace_back(key.second);
    }
    const OwnSplits own = own_splits(facts_, plan_.rows, parts, first_indices(names.size()));
    plan_.overlap = own.overlap;
    for (size_t fold = 0; fold < names.size(); ++fold) {
      if (own.test[fold].empty())
        refuse("the fold '{}' holds only copies of other rows", names[fold]);
      add_split(own.train[fold], own.test[fold], 0, names[fold]);
    }
    finish_folds();
  }

  /// Adds the split that gives the saved model.
  void finish_folds() {
    plan_.kind = SplitKind::folds;
    plan_.folds = static_cast<int>(plan_.splits.size()) / options_.repeats;
    add_split(plan_.rows, {});
    const auto own_test = std::ranges::count(pick(facts_, plan_.rows), Side::test, &RowFacts::side);
    if (own_test == 0) return;
    warn(plan_,
         "--folds sets the data's own split aside: its {} test rows train too, so this is not the "
         "rate on that test set.",
         own_test);
  }

  /// Each group's side in the kept split, or nothing if the groups no longer fit it.
  Indices kept_sides(std::span<const int> kept) {
    if (kept.empty() || plan_.by_regions) return {};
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
    require_few_splits(options_.repeats);
    fall_back_on_regions(plan_.rows);
    require_two_groups_a_class();
    for (int repeat = 1; repeat < options_.repeats; ++repeat) hold_out(deal(2, repeat), 1, repeat);
    const Indices sides = deal(2, 0, kept_sides(kept));
    hold_out(sides, 1, 0);
    warn_if_lopsided(plan_, sides, 2, advice_);
  }

  void follow_own_split() {
    refuse_repeats("the data's own split is");
    plan_.kind = SplitKind::own;
    const OwnSplits own = split_by_side();
    const Indices& train = own.train[0];
    if (train.empty()) refuse("the data's own split has no training rows");
    if (own.test[0].empty()) {
      refuse("the data's own split has no test rows{}; remove the split, or use --folds 5",
             train == plan_.rows ? "" : " that differ from its training rows");
    }
    plan_.overlap = own.overlap;
    // Each side is grouped by itself, so that test rows cannot shape the validation folds.
    for (int row : plan_.rows) plan_.groups[row] += static_cast<int>(train.size());
    number_groups(facts_, train);
    fall_back_on_regions(train);
    add_split(train, own.test[0]);
  }

  void add_split(const Indices& train, const Indices& test, int repeat = 0, std::string name = "") {
    require_two_classes(train, name.empty()
                                   ? "the training side"
                                   : std::format("the training side of the fold '{}'", name));
    if (options_.expand >= std::ssize(train)) {
      refuse("--expand {} would average all {} indexed rows", options_.expand, train.size());
    }
    ValidationFolds folds =
        deal_validation_folds(pick(plan_.labels, train), pick(plan_.groups, train), options_.seed);
    plan_.splits.push_back(
        {train, test, std::move(folds.of_row), folds.count, repeat, std::move(name)});
    if (plan_.splits.size() > 1) return;
    if (folds.count == 0) {
      warn(plan_,
           "There are too few training groups to validate, so the largest model is used as it is.");
    } else if (!folds.left_out.empty()) {
      warn(plan_, "Validation leaves out classes with one training group: {}.",
           quoted_few(pick(plan_.classes, folds.left_out)));
    }
  }

  std::span<const RowFacts> facts_;
  const SplitOptions& options_;
  std::string_view advice_;      // for problems that a kept split may cause
  std::vector<bool> by_region_;  // for every row, once plan_.by_regions is set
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

SplitPlan plan_cohort(std::span<const RowFacts> facts, std::span<const std::string> known) {
  return SplitPlanner(facts, {}, known).cohort(known);
}

}  // namespace chromatex
