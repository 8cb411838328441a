#include "evaluation/splits/folds.hpp"

#include <algorithm>
#include <tuple>

#include "core/renumber.hpp"

namespace chromatex {
namespace {

size_t count_of(std::span<const int> numbers) {
  return numbers.empty() ? 0 : std::ranges::max(numbers) + 1;
}

struct ClassShare {
  int label;
  int rows;
};

/// The classes in each group.
std::vector<std::vector<ClassShare>> group_contents(std::span<const int> labels,
                                                    std::span<const int> groups) {
  std::vector<std::vector<ClassShare>> contents(count_of(groups));
  for (size_t row = 0; row < labels.size(); ++row) {
    auto& shares = contents[groups[row]];
    auto found = std::ranges::find(shares, labels[row], &ClassShare::label);
    if (found == shares.end()) found = shares.insert(found, {labels[row], 0});
    ++found->rows;
  }
  return contents;
}

}  // namespace

Indices deal_folds(std::span<const int> labels, std::span<const int> groups, int folds,
                   RandomStream random, std::span<const int> fixed) {
  const auto contents = group_contents(labels, groups);
  std::vector<double> class_sizes(count_of(labels));
  for (int label : labels) ++class_sizes[label];
  Matrix<double> filled(class_sizes.size(), folds);  // the share of each class in each fold
  Matrix<int> filled_groups(class_sizes.size(), folds);
  Indices fold_sizes(folds);
  Indices fold_of(contents.size(), -1);
  const auto place = [&](int group, int fold) {
    fold_of[group] = fold;
    for (const auto& [label, rows] : contents[group]) {
      filled(label, fold) += rows / class_sizes[label];
      ++filled_groups(label, fold);
      fold_sizes[fold] += rows;
    }
  };
  Indices order = first_indices(contents.size());
  std::erase_if(order, [&](int group) { return contents[group].empty(); });
  for (int group : order) {
    if (!fixed.empty() && fixed[group] >= 0) place(group, fixed[group]);
  }
  // A group with three quarters of a class goes first, which puts it on the training side. Groups
  // with rare classes go next, while every fold is open to them.
  const Indices group_counts = groups_per_class(labels, groups, class_sizes.size());
  Indices turn(contents.size(), 4 * folds);
  for (int group : order) {
    for (const auto& [label, rows] : contents[group]) {
      const bool dominant = group_counts[label] > 1 && 4 * rows >= 3 * class_sizes[label];
      turn[group] = std::min(turn[group], dominant ? 0 : group_counts[label]);
    }
  }
  random.shuffle(order);
  std::ranges::stable_sort(order, {}, [&](int group) { return turn[group]; });
  const Indices all_folds = first_indices(folds);
  for (int group : order) {
    if (fold_of[group] >= 0) continue;
    // Of two folds, the first gets a class's odd group, so that a training half can be validated.
    const auto crowding = [&](int fold) {
      int absent = 0;
      double overlap = 0;
      for (const auto& [label, rows] : contents[group]) {
        absent += filled_groups(label, fold) == 0;
        overlap += filled(label, fold) * rows / class_sizes[label];
        if (folds == 2 && fold == 0 && filled_groups(label, 0) == 1 &&
            filled_groups(label, 1) > 0) {
          ++absent;
        }
      }
      return std::tuple(-absent, overlap, folds == 2 ? 0 : fold_sizes[fold]);
    };
    place(group, std::ranges::min(all_folds, {}, crowding));
  }
  return fold_of;
}

ValidationFolds deal_validation_folds(const Indices& labels, const Indices& groups, uint64_t seed) {
  const Renumbered classes = renumber(labels);
  const Indices units = renumber(groups).numbers;
  const Indices counts = groups_per_class(classes.numbers, units, classes.originals.size());
  ValidationFolds folds{5, {}, {}};
  for (size_t label = 0; label < counts.size(); ++label) {
    if (counts[label] >= 2) folds.count = std::min(folds.count, counts[label]);
    if (counts[label] < 2) folds.left_out.push_back(classes.originals[label]);
  }
  folds.of_row = pick(deal_folds(classes.numbers, units, folds.count, {seed, "validation"}), units);
  std::vector<bool> stays(labels.size());
  for (size_t row = 0; row < labels.size(); ++row) {
    if (counts[classes.numbers[row]] < 2) stays[units[row]] = true;
  }
  for (size_t row = 0; row < labels.size(); ++row) {
    if (stays[units[row]]) folds.of_row[row] = -1;
  }
  const Indices used = distinct(folds.of_row);
  const bool has_empty_fold = std::ssize(used) - (used[0] < 0) < folds.count;
  if (has_empty_fold || 2 * folds.left_out.size() > counts.size()) folds.count = 0;
  return folds;
}

Indices groups_per_class(std::span<const int> labels, std::span<const int> groups, size_t classes) {
  Indices counts(classes);
  for (const auto& shares : group_contents(labels, groups)) {
    for (const ClassShare& share : shares) ++counts[share.label];
  }
  return counts;
}

}  // namespace chromatex
