#include <algorithm>
#include <format>

#include "report/figures/charts.hpp"
#include "report/findings.hpp"
#include "report/sections/sections.hpp"

namespace chromatex {
namespace {

using StepRate = std::optional<double> PathStep::*;

// The rate against the subset size, if any search tried several sizes.
std::optional<LineChart> size_chart(const Result& result, StepRate rate) {
  const bool test = rate == &PathStep::test;
  LineChart chart{{"Number of features", "size", false, {0}},
                  {(test ? "Test " : "Validation ") + rate_words(result.task, result.top),
                   test ? rate_name(result.task) : "validation", true},
                  {}};
  bool has_curve = false;
  for (const RunResult& run : result.runs) {
    if (run.search == "none") {
      if (const auto level = test ? run.scores.rate : run.validation) {
        chart.reference = {"All " + counted(run.features.size(), "feature"), *level};
      }
      continue;
    }
    Series series{search_title(run.search), style_of(run), {}};
    for (const PathStep& step : run.path) {
      const std::optional<double>& value = step.*rate;
      if (!value) continue;
      series.points.push_back({double(step.size), *value});
      if (step.size == std::ssize(run.features)) series.ringed = series.points.back();
    }
    if (series.ringed) series.name += std::format(" ({} kept)", series.ringed->x);
    has_curve |= series.points.size() > 1;
    if (series.points.empty()) continue;
    // The steep rise over the first tenth of the sizes would flatten the part where searches
    // differ.
    const double plateau = std::min<double>(series.points.back().x / 10, run.features.size());
    chart.fitted_from = chart.series.empty() ? plateau : std::min(chart.fitted_from, plateau);
    chart.series.push_back(std::move(series));
  }
  return has_curve ? std::optional(chart) : std::nullopt;
}

Markup progress_figure(Page& page, const RunResult& run) {
  Series series{"Best subset so far", style_of(run), {}};
  for (double score : run.progress) series.points.push_back({series.points.size() + 1.0, score});
  const LineChart chart{{"Round", "round", false, {0}}, {"Selection criterion", "score"}, {series}};
  return page.figure(
      run.search + "-progress", draw_lines(chart),
      markup("The ant colony's progress over {}, in which it scored {}. The "
             "criterion is measured on the training set; higher is better.",
             counted(run.progress.size(), "round"), counted(run.evaluations, "subset")));
}

Markup features_table(const RunResult& run) {
  constexpr size_t most_features = 300;
  std::map<std::string, double> shares(run.frequency.begin(), run.frequency.end());
  std::vector<Column> columns = run.columns;
  std::stable_sort(columns.begin(), columns.end(),
                   [&](const auto& a, const auto& b) { return shares[a.name] > shares[b.name]; });
  columns.resize(std::min(columns.size(), most_features));
  std::vector<Markup> headings = {"Feature"};
  if (!run.frequency.empty()) headings.emplace_back(markup("Share&nbsp;of&nbsp;folds"));
  PageTable table(headings, 1);
  for (const Column& column : columns) {
    const std::string& name = column.name;
    std::vector<Markup> cells = {!column.meaning.empty()
                                     ? markup("{}<small>{}</small>", column.meaning, name)
                                     : shortened(name)};
    if (!run.frequency.empty()) cells.push_back(share_bar(shares[name], 0));
    table.add(cells);
  }
  Markup block = table.draw(8);
  if (columns.size() < run.features.size()) block += markup("<small>selected.csv has all.</small>");
  return markup("<div>{}</div>", block);
}

Markup sources_figure(Page& page, const RunResult& run) {
  std::map<std::string, double> counts;
  bool by_space = false;
  for (const Column& column : run.columns) {
    if (!column.source.empty()) ++counts[column.source];
    by_space |= column.source_is_colour_space;
  }
  if (counts.empty()) return {};
  BarChart chart{{by_space ? "Colour space" : "Kind", "source"},
                 {"Features chosen", "features"},
                 {counts.begin(), counts.end()}};
  std::stable_sort(chart.bars.begin(), chart.bars.end(),
                   [](const auto& a, const auto& b) { return a.second > b.second; });
  return page.figure("feature-sources", draw_bars(chart),
                     by_space ? "The chosen features by colour space. Where spaces share a "
                                "component, its features count for the first of them."
                              : "The chosen features by kind.");
}

}  // namespace

size_t style_of(const RunResult& run) {
  return run.search == "sfs" ? 0 : run.search == "sffs" ? 1 : run.search == "aco" ? 2 : 3;
}

void add_search_curves(Page& page, const Result& result) {
  Markup figures;
  const std::string rate = rate_words(result.task, result.top);
  const auto add_size_figure = [&](StepRate which, const char* name, const char* where) {
    const std::optional<LineChart> chart = size_chart(result, which);
    if (!chart) return;
    figures += page.figure(
        name, draw_lines(*chart),
        markup("How {} {} depends on the number of features. A ring marks the size that was "
               "kept{}.{}",
               rate, where,
               chart->reference ? ", and the dashed line the model without selection" : "",
               chart->fitted_from > 1 ? " The smallest sizes may lie below the axis." : ""));
  };
  add_size_figure(&PathStep::validation, "size-validation", "in validation");
  add_size_figure(&PathStep::test, "size-test", "on the test set");
  Markup stops;
  for (const RunResult& run : result.runs) {
    if (!run.progress.empty()) figures += progress_figure(page, run);
    if (run.search == "none" || run.stop_reason.empty()) continue;
    stops += markup("{} stopped: {}. ", search_title(run.search), run.stop_reason);
  }
  if (figures.empty()) return;
  page.heading("The search for features");
  page.add(side_by_side(figures));
  page.footnote(stops);
}

void add_chosen_features(Page& page, const Result& result) {
  const RunResult* run = compact_run(result);
  if (!run || run->features.empty()) return;
  page.heading("The chosen features");
  const std::string features = counted(run->features.size(), "feature");
  Markup words =
      run == &result.runs[result.chosen]
          ? markup("The saved model uses {}, chosen by {}.", features, search_title(run->search))
          : markup(
                "The saved model uses every feature. The best compact model, from "
                "{}, uses {}.",
                search_title(run->search), features);
  if (!run->frequency.empty()) {
    words +=
        " The search was repeated in each fold of the validation. A feature that most folds chose "
        "is a steady finding; one that few chose may owe its place to chance.";
  }
  page.paragraph(words);
  page.add(side_by_side(features_table(*run), sources_figure(page, *run)));
}

}  // namespace chromatex
