#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/files.hpp"
#include "dataset/dataset.hpp"
#include "evaluation/study_options.hpp"
#include "features/registry.hpp"
#include "image/preparation.hpp"
#include "report/results.hpp"

namespace chromatex {

struct Options {
  fs::path data;
  fs::path out;
  DataOptions dataset;
  bool table = false;
  bool skip_bad = false;
  Preparation preparation;
  FeatureOptions features;
  StudyOptions study;
  /// Every option that bears on the results, in one spelling.
  OptionTexts texts;
  /// Those that are not at their defaults, as the words of a command line.
  std::vector<std::string> arguments;

  bool dry_run = false;
  bool quiet = false;
  int threads = 0;
  size_t memory = 0;
  double time_limit = 0;
  double checkpoint_interval = 2;
  std::string simd;
};

/// Refuses options of the input that cannot go together.
void validate(const Options& options);

/// Refuses masks for features that cannot honour them.
void check_masks_apply(std::span<const Sample> samples, const FeatureOptions& features);

/// `texts` with what resolve_defaults() chose in place of "auto".
OptionTexts resolved_texts(OptionTexts texts, const StudyOptions& study);

/// The data's folder, or its file with the folder that holds it.
std::string data_name(const fs::path& data);

}  // namespace chromatex
