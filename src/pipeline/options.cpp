#include "pipeline/options.hpp"

#include "core/error.hpp"

namespace chromatex {

StudyOptions settled(StudyOptions options, bool labelled) {
  const std::vector only_none = {SearchKind::none};
  if (options.searches.empty()) {
    options.searches = labelled ? std::vector{SearchKind::sfs, SearchKind::none} : only_none;
  }
  if (!options.metric) options.metric = labelled ? MetricKind::lda : MetricKind::pca;
  options.selection.blocks = options.metric == MetricKind::blocks;

  const bool retrieves = options.task == Task::retrieve;
  if (!labelled && !retrieves) {
    refuse("the data has no labels: use a folder for each class, or a manifest with a label "
           "column. Without labels, `retrieve` builds an index");
  }
  if (!labelled && options.searches != only_none) {
    refuse("selecting features needs labels, and the data has none; use --search none");
  }
  if (!labelled && options.metric == MetricKind::lda) {
    refuse("--metric lda needs labels, and the data has none; use --metric pca");
  }
  if (options.folds > 0 && retrieves && (options.protocol == Protocol::paper || !labelled)) {
    refuse("--folds needs labels and --protocol honest in retrieval");
  }
  if (options.expand > 0 && !retrieves) refuse("--expand applies to retrieval only");
  return options;
}

const char* search_name(SearchKind search) {
  constexpr const char* names[] = {"sfs", "sffs", "aco", "none"};
  return names[static_cast<int>(search)];
}

}  // namespace chromatex
