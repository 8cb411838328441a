#include "api/options.hpp"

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
    refuse(
        "the data has no labels: use a folder for each class, or a manifest with a label "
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

OptionTexts settled_texts(OptionTexts texts, const StudyOptions& study) {
  for (auto& [name, text] : texts) {
    if (name == "metric") text = metric_names[static_cast<int>(*study.metric)];
    if (name != "search") continue;
    text.clear();
    for (SearchKind search : study.searches) {
      text.append(text.empty() ? "" : ",").append(search_names[static_cast<int>(search)]);
    }
  }
  return texts;
}

std::string data_name(const Options& options) {
  const fs::path whole = fs::absolute(options.data / "").lexically_normal().parent_path();
  return fs::is_directory(whole) ? whole.filename()
                                 : whole.parent_path().filename() / whole.filename();
}

}  // namespace chromatex
