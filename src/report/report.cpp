#include "report/report.hpp"

#include "report/findings.hpp"
#include "report/sections/sections.hpp"

namespace chromatex {

Files draw_report(const Result& result, const Evidence& evidence) {
  const bool classifies = result.task == Task::classify;
  Page page(
      result.evaluates()
          ? std::format("{} evaluated on {}", result.model, result.data)
          : std::format("{} of {}", classifies ? "classification" : "retrieval", result.data));
  add_headline(page, result);
  add_cautions(page, warnings_of(result), result.skipped);
  add_key_facts(page, result);
  if (classifies) {
    add_scores(page, result);
    add_confusion(page, result);
  } else {
    add_retrieval_classes(page, result);
  }
  add_groups(page, result, evidence);
  add_votes(page, result, evidence);
  add_robustness(page, result);
  if (classifies) add_mistakes(page, result, evidence);
  add_example_queries(page, result, evidence);
  add_runs(page, result);
  add_search_curves(page, result);
  add_chosen_features(page, result);
  const Methods methods = describe_methods(result);
  add_methods(page, methods);
  add_options(page, result.options);
  Files files = page.files();
  files["methods.md"] = to_markdown(methods);
  return files;
}

}  // namespace chromatex
