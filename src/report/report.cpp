#include "report/report.hpp"

#include <format>

#include "report/sections.hpp"

namespace chromatex {

Files draw_report(const Result& result, const Evidence& evidence) {
  const Subject subject{result, evidence};
  const bool classifies = result.task == Task::classify;
  Page page(std::format("{} of {}", classifies ? "classification" : "retrieval", result.data));
  add_headline(page, subject);
  add_runs(page, result);
  if (classifies) {
    add_search_curves(page, result);
    add_confusion(page, subject);
    add_chosen_features(page, result);
    add_mistakes(page, subject);
    add_votes(page, subject);
  } else {
    add_retrieval_classes(page, result);
    add_search_curves(page, result);
    add_example_queries(page, subject);
    add_chosen_features(page, result);
  }
  add_options(page, result.options);
  return page.files();
}

}  // namespace chromatex
