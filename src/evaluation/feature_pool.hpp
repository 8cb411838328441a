#pragma once

#include <span>

#include "evaluation/study_options.hpp"
#include "features/column.hpp"

namespace chromatex {

/// The features that a study may choose, and those that it must.
class FeaturePool {
 public:
  /// Refuses a pattern of --force or --exclude that matches nothing.
  FeaturePool(std::span<const Column> columns, const StudyOptions& options);

  /// The columns that a model over these features reads, ascending.
  Indices columns_for(const Indices& features) const;

  Indices candidates;
  Indices forced;

 private:
  std::vector<Indices> needs_;  // by column
};

}  // namespace chromatex
