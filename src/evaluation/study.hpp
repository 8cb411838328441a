#pragma once

#include "evaluation/choose_settings.hpp"
#include "evaluation/screening.hpp"

namespace chromatex {

/// What one search found on one split.
struct SearchOutcome {
  SearchKind search = SearchKind::none;
  Selection selection;             // on all training rows
  std::vector<Selection> by_fold;  // on each validation fold's training rows
  Choice choice;
  TestResult tested;  // on rank 0 only
};

struct SplitOutcome {
  std::vector<SearchOutcome> searches;
  size_t chosen = 0;
  int folds = 0;  // that validation fitted, which on a large set are not all of the split's
  Alteration::Kind copies = Alteration::Kind::none;

  const SearchOutcome& best() const { return searches[chosen]; }
};

struct StudyOutcome {
  std::vector<SplitOutcome> splits;
  /// The model to save, if one was asked for. In retrieval its index holds every row.
  TrainedModel model;
};

/// For every split and search: selects features, validates the subsets, chooses one, and tests it.
/// Collective.
StudyOutcome run_study(const StepRunner& runner, const CrossValidator& validator, bool with_model);

}  // namespace chromatex
