#include "report/report.hpp"

#include "report/sections/sections.hpp"

namespace chromatex {

Files draw_report(const Result& result, const Evidence& evidence) {
  const bool classifies = result.task == Task::classify;
  Page page(std::format("{} of {}", classifies ? "classification" : "retrieval", result.data));
  add_headline(page, result);
  add_cautions(page, result.warnings, result.skipped);
  add_runs(page, result);
  if (classifies) {
    add_search_curves(page, result);
    add_confusion(page, result);
    add_chosen_features(page, result);
    add_mistakes(page, result, evidence);
    add_votes(page, result, evidence);
  } else {
    add_retrieval_classes(page, result);
    add_search_curves(page, result);
    add_example_queries(page, result, evidence);
    add_chosen_features(page, result);
  }
  add_options(page, result.options);
  return page.files();
}

}  // namespace chromatex
