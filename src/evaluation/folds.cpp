#include "evaluation/folds.hpp"

#include <algorithm>
#include <tuple>

#include "core/renumber.hpp"

namespace chromatex {
namespace {

size_t count_of(std::span<const int> numbers) {
  return numbers.empty() ? 0 : *std::max_element(numbers.begin(), numbers.end()) + 1;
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
    auto found = std::find_if(shares.begin(), shares.end(),
                              [&](const ClassShare& share) { return share.label == labels[row]; });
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
  for (size_t row = 0; row < fixed.size(); ++row) {
    if (fixed[row] >= 0 && fold_of[groups[row]] < 0) place(groups[row], fixed[row]);
  }
  // Groups that hold rare classes choose first, while every fold is open to them.
  const Indices group_counts = groups_per_class(labels, groups, class_sizes.size());
  Indices rarity(contents.size(), 4 * folds);
  for (size_t row = 0; row < labels.size(); ++row) {
    rarity[groups[row]] = std::min(rarity[groups[row]], group_counts[labels[row]]);
  }
  Indices order = first_indices(contents.size());
  std::erase_if(order, [&](int group) { return contents[group].empty(); });
  random.shuffle(order);
  std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return rarity[a] < rarity[b]; });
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
    place(group, *std::min_element(all_folds.begin(), all_folds.end(),
                                   [&](int a, int b) { return crowding(a) < crowding(b); }));
  }
  return pick(fold_of, groups);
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
  folds.of_row = deal_folds(classes.numbers, units, folds.count, {seed, "validation"});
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

Indices join_groups(std::span<const Indices> lists) {
  const size_t rows = lists[0].size();
  Indices parent = first_indices(rows);
  const auto root = [&](int row) {
    while (parent[row] != row) row = parent[row] = parent[parent[row]];
    return row;
  };
  for (const Indices& numbers : lists) {
    Indices first_row(rows, -1);
    for (size_t row = 0; row < rows; ++row) {
      if (numbers[row] < 0) continue;
      int& first = first_row[numbers[row]];
      if (first < 0) first = static_cast<int>(row);
      const int a = root(first);
      const int b = root(static_cast<int>(row));
      parent[std::max(a, b)] = std::min(a, b);
    }
  }
  Indices groups(rows);
  int count = 0;
  for (size_t row = 0; row < rows; ++row) {
    const size_t first = root(static_cast<int>(row));
    groups[row] = first == row ? count++ : groups[first];
  }
  return groups;
}

}  // namespace chromatex
