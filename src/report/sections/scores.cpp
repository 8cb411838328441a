#include "report/figures/charts.hpp"
#include "report/sections/sections.hpp"
#include "report/tables.hpp"

namespace chromatex {
namespace {

Markup score_table(const Result& result) {
  const Scores& scores = result.scores;
  PageTable table({"Score", "Value", "95% interval"}, 1);
  const auto add = [&](const Markup& name, const Markup& meaning,
                       const std::optional<Estimate>& score, bool percentage) {
    if (!score) return;
    table.add({markup("{}<small>{}</small>", name, meaning), score_words(score->value, percentage),
               score->interval ? interval_words(score->interval, percentage) : "–"});
  };
  add("Accuracy", markup("The share of test {}s that got their true class", unit_of(result)),
      Estimate{scores.rate, scores.interval}, true);
  add("Balanced accuracy", "The mean of the classes' accuracies", scores.balanced, true);
  if (scores.positive) {
    const auto share_of = [&](int label) {
      return markup("The share of “{}” that was recognised", shortened(result.classes[label], 16));
    };
    add("Sensitivity", share_of(*scores.positive), scores.sensitivity, true);
    add("Specificity", share_of(1 - *scores.positive), scores.specificity, true);
  }
  add("AUC",
      markup("The area under the ROC curve{}; guessing gives 0.5",
             scores.positive ? "" : ", averaged over the classes"),
      scores.auc, false);
  add("F1", "Precision and recall in one number, averaged over the classes", scores.f1, false);
  add("Cohen's kappa", "Agreement with the labels; guessing gives 0", scores.kappa, false);
  add("Calibration error", "How far probabilities are from the share that is right; 0 is best",
      scores.calibration_error, false);
  return markup("<div>{}</div>", table.draw());
}

Markup curve_figures(Page& page, const Result& result) {
  const Scores& scores = result.scores;
  if (scores.curves.empty()) return {};
  LineChart roc{{"False positive rate (1 − specificity)", "false_positive_rate", true, {0, 1}},
                {"True positive rate (sensitivity)", "true_positive_rate", true, {0, 1}},
                {}};
  roc.diagonal = true;
  LineChart precision{
      {"Recall", "recall", true, {0, 1}}, {"Precision", "precision", true, {0, 1}}, {}};
  for (const auto& [label, points] : scores.curves) {
    const ClassResult& entry = scores.by_class[label];
    const auto series = [&](const char* score, double value) {
      return Series{.name = entry.name,
                    .style = roc.series.size(),
                    .points = {},
                    .remark = std::format("{} {:.3f}", score, value)};
    };
    precision.series.push_back(series("AP", entry.average_precision.value_or(0)));
    roc.series.push_back(series("AUC", entry.auc.value_or(0)));
    for (const CurvePoint& point : points) {
      roc.series.back().points.push_back({point.false_positive_rate, point.recall});
      precision.series.back().points.push_back({point.recall, point.precision});
    }
  }
  Markup which = "Each curve is one class against the rest.";
  if (scores.positive && scores.sensitivity && scores.specificity) {
    roc.series[0].ringed = {1 - scores.specificity->value, scores.sensitivity->value};
    which = "The ring marks the model's own decisions.";
  } else if (scores.curves.size() < result.classes.size()) {
    which += markup(" These {} have the lowest AUC; classes.csv has all.", scores.curves.size());
  }
  Markup figures = page.figure("roc", draw_lines(roc),
                               markup("ROC curve: what is found, and what is falsely claimed, as "
                                      "the threshold on the probability falls. {}",
                                      which));
  figures +=
      page.figure("precision-recall", draw_lines(precision),
                  "Precision against recall at the same thresholds. AP is the average precision.");
  return figures;
}

Markup reliability_figure(Page& page, const Result& result) {
  if (result.scores.reliability.empty()) return {};
  Series series{capitalised(unit_of(result)) + "s in ten bins", 0, {}};
  for (const ReliabilityBin& bin : result.scores.reliability)
    series.points.push_back({bin.probability, bin.accuracy});
  LineChart chart{{"Probability of the predicted class", "probability", true, {0, 1}},
                  {"Share that was right", "accuracy", true, {0, 1}},
                  {series}};
  chart.diagonal = true;
  Figure figure = draw_lines(chart);
  figure.csv = "probability,accuracy,rows\n";
  for (const auto& [probability, accuracy, rows] : result.scores.reliability)
    figure.csv += csv_line(probability, accuracy, rows);
  return page.figure(
      "reliability", figure,
      "Reliability diagram. On the diagonal, probabilities mean what they say; below it, the model "
      "is "
      "too sure. A bin with few predictions can stray by chance; the CSV has the counts.");
}

}  // namespace

void add_scores(Page& page, const Result& result) {
  page.heading("Scores");
  page.add(side_by_side(score_table(result), reliability_figure(page, result)));
  page.add(side_by_side(curve_figures(page, result)));
}

void add_robustness(Page& page, const Result& result) {
  if (result.robustness.empty()) return;
  page.heading("If the images change");
  page.paragraph(
      markup("{} were altered in each of these ways, and scored again. This had no influence on "
             "the model.",
             capitalised(counted(result.robustness_rows, std::string("test ") + unit_of(result)))));
  PageTable table({"Images", capitalised(rate_words(result.task, result.top))}, 1);
  for (const auto& [name, rate] : result.robustness)
    table.add({capitalised(alteration_words(name)), share_bar(rate, 1)});
  page.add(table.draw());
}

}  // namespace chromatex
