#include "evaluation/study_options.hpp"

#include "core/error.hpp"
#include "models/estimator.hpp"

namespace chromatex {

StudyOptions resolve_defaults(StudyOptions options, bool labelled, bool from_table) {
  const std::vector only_none = {SearchKind::none};
  if (options.searches.empty()) {
    options.searches = labelled ? std::vector{SearchKind::sfs, SearchKind::none} : only_none;
  }
  // The kernel model has no voters, and its shrinkage has another scale.
  const bool asks_for_lda = options.neighbours || options.shrinkage;
  if (options.metric.empty()) options.metric = !labelled ? "pca" : asks_for_lda ? "lda" : "kernel";
  const Estimator::Traits& traits = find_estimator(options.metric).traits;
  options.selection.blocks = options.metric == "blocks";

  const bool retrieves = options.task == Task::retrieve;
  if (!labelled && !retrieves) {
    refuse(
        "the data has no labels: use a folder for each class, or a manifest with a label "
        "column, which --column label=NAME can name. Without labels, `retrieve` builds an index");
  }
  if (!labelled && options.searches != only_none) {
    refuse("selecting features needs labels, and the data has none; use --search none");
  }
  if (traits.needs_labels && !labelled) {
    refuse("--metric {} needs labels, and the data has none; use --metric pca", options.metric);
  }
  if (options.folds != 0 && retrieves && (options.protocol == Protocol::paper || !labelled)) {
    refuse("--folds needs labels and --protocol honest in retrieval");
  }
  if (options.repeats > 1 && !labelled) refuse("--repeats needs labels, and the data has none");
  if (options.augment > 0 && from_table) refuse("--augment needs images, not a --table");
  if (options.augment > 0 && !traits.needs_labels) {
    refuse("--augment needs a model that learns from labels, such as --metric kernel or lda");
  }
  if (!options.augment && (from_table || !traits.gives_scores)) options.augment = 0;
  if (options.expand > 0 && !retrieves) refuse("--expand applies to retrieval only");
  if (!options.positive.empty() && retrieves) refuse("--positive applies to classification only");
  return options;
}

}  // namespace chromatex
