#pragma once

#include <optional>
#include <string>
#include <vector>

#include "evaluation/task.hpp"
#include "selection/select.hpp"

namespace chromatex {

/// How rows are split, features chosen, and models compared. What is left unset is decided by
/// resolve_defaults(), or by validation.
struct StudyOptions {
  Task task = Task::classify;
  Protocol protocol = Protocol::honest;
  int folds = 0;  // a number, fold_for_each_group or own_folds
  int repeats = 1;
  bool ignore_groups = false;
  std::vector<SearchKind> searches;
  SelectionOptions selection;  // its seed and top serve the whole study
  std::vector<std::string> force;
  std::vector<std::string> exclude;
  std::string metric;  // the name of an Estimator
  std::optional<double> shrinkage;
  std::optional<int> neighbours;
  int landmarks = 4096;
  /// The altered copies of each training image. Unset: one, unless that validates worse.
  std::optional<int> augment;
  /// The test rows of the robustness table. Unset: up to 1,000, and fewer of large images.
  std::optional<int> robustness;
  int expand = 0;
  bool refit = false;
  std::string positive;  // of two classes, the one that sensitivity is about
};

/// `options` with the searches and the metric filled in. Refuses what cannot go together.
StudyOptions resolve_defaults(StudyOptions options, bool labelled, bool from_table);

/// In the order of SearchKind.
inline const std::vector<std::string> search_names = {"sfs", "sffs", "aco", "none"};

}  // namespace chromatex
