#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/files.hpp"
#include "features/registry.hpp"
#include "image/preparation.hpp"
#include "models/metric.hpp"
#include "report/results.hpp"
#include "selection/select.hpp"

namespace chromatex {

/// How rows are split, features chosen, and models compared. What is unset is settled from the
/// data, or by validation.
struct StudyOptions {
  Task task = Task::classify;
  Protocol protocol = Protocol::honest;
  int folds = 0;
  bool ignore_groups = false;
  std::vector<SearchKind> searches;
  SelectionOptions selection;  // its seed and top serve the whole study
  std::vector<std::string> force;
  std::vector<std::string> exclude;
  std::optional<MetricKind> metric;
  std::optional<double> shrinkage;
  std::optional<int> neighbours;
  int expand = 0;
  bool refit = false;
};

struct Options {
  fs::path data;
  fs::path out;
  bool table = false;
  bool skip_bad = false;
  Preparation preparation;
  FeatureOptions features;
  StudyOptions study;
  /// Every option that bears on the results, in one spelling.
  OptionTexts texts;

  bool dry_run = false;
  bool quiet = false;
  int threads = 0;
  size_t memory = 0;
  double time_limit = 0;
  double checkpoint_interval = 2;
  std::string simd;
};

/// `options` with the searches and the metric filled in. Refuses what cannot go together.
StudyOptions settled(StudyOptions options, bool labelled);

/// `texts` with what settled() chose in place of "auto".
OptionTexts settled_texts(OptionTexts texts, const StudyOptions& study);

/// In the order of the enumerations.
inline const std::vector<std::string> search_names = {"sfs", "sffs", "aco", "none"};
inline const std::vector<std::string> metric_names = {"range", "blocks", "lda", "pca"};

/// The data's folder, or its file with the folder that holds it.
std::string data_name(const Options& options);

}  // namespace chromatex
