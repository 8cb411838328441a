#include <algorithm>
#include <ranges>

#include "report/sections/sections.hpp"

namespace chromatex {
namespace {

Markup fact(const Markup& name, const Markup& value) {
  return markup("<div><dt>{}</dt><dd>{}</dd></div>", name, value);
}

Markup key_facts(const Result& result) {
  const Scores& scores = result.scores;
  Markup facts;
  if (result.test > 0) {
    if (result.task == Task::classify) {
      facts += fact("Balanced accuracy", percent(scores.balanced));
    } else {
      facts += fact(markup("Recall at {}", result.top), percent(scores.recall));
      facts += fact("Mean average precision", percent(scores.map));
    }
    if (scores.image_rate) facts += fact("Whole images, by vote", percent(scores.image_rate));
    facts += fact("Classes", with_commas(result.classes.size()));
  }
  facts += fact("Features measured", with_commas(result.columns));
  const RunResult& saved = result.runs[result.chosen];
  facts += fact("In the saved model",
                saved.search == "none" ? "all" : with_commas(saved.features.size()));
  return markup(R"(<dl class="facts">{}</dl>)", facts);
}

Markup search_cell(const RunResult& run, bool saved) {
  const char* method = run.search == "sfs"    ? "forward selection"
                       : run.search == "sffs" ? "floating forward selection"
                       : run.search == "aco"  ? "ant colony selection"
                                              : "no selection";
  Markup settings;
  if (run.neighbours > 1) settings += markup(", {} neighbours vote", run.neighbours);
  if (run.shrinkage) settings += markup(", shrinkage {:g}", *run.shrinkage);
  return markup("{}{}<small>{}{}</small>", search_title(run.search), saved ? " (saved)" : "",
                method, settings);
}

}  // namespace

void add_headline(Page& page, const Result& result) {
  const char* unit = unit_of(result);
  if (result.test == 0) {
    page.add(markup(R"(<p class="headline"><b>{}</b> {}{} indexed</p>)", with_commas(result.train),
                    unit, result.train == 1 ? "" : "s"));
    page.paragraph(markup(
        "Without labels there is no rate. Search the index with <kbd>chromatex query</kbd>."));
    page.add(key_facts(result));
    return;
  }
  const Markup meaning =
      result.task == Task::classify
          ? markup("The share of test {}s that were given their true class.", unit)
          : markup("The share of a query's first {} results that are of its class.", result.top);
  page.headline(result.scores.rate, rate_words(result.task, result.top), result.scores.interval,
                meaning);
  page.add(key_facts(result));
  page.add(markup(R"(<div class="note"><p>{}</p></div>)", protocol_words(result)));
}

void add_cautions(Page& page, const std::vector<std::string>& warnings,
                  const std::vector<BadImage>& skipped) {
  constexpr size_t most_skipped = 50;
  Markup items;
  for (const std::string& warning : warnings) items += markup("<p>{}</p>", warning);
  if (!skipped.empty()) {
    PageTable table({"File", "Cause"}, 2);
    for (const auto& [path, cause] : skipped | std::views::take(most_skipped)) {
      table.add({shortened(path, 50), shortened(cause, 150)});
    }
    items += markup("<details><summary>What was skipped, and why{}</summary>{}</details>",
                    table.size() < skipped.size() ? markup(" (the first {})", table.size()) : "",
                    table.draw(most_skipped));
  }
  if (!items.empty()) page.add(markup(R"(<div class="note caution">{}</div>)", items));
}

void add_runs(Page& page, const Result& result) {
  if (result.test == 0) return;
  const bool several = result.runs.size() > 1;
  page.heading(several ? "Models compared" : "The model");
  PageTable table({"Model", "Features", "Validation", "Test"}, 1);
  for (const RunResult& run : result.runs) {
    const bool saved = several && &run == &result.runs[result.chosen];
    table.add({search_cell(run, saved), with_commas(run.features.size()), percent(run.validation),
               markup("{}<small>{}</small>", percent(run.scores.rate),
                      interval_words(run.scores.interval))},
              saved);
  }
  page.add(table.draw());
  Markup words = markup("Validation is the {} in cross-validation on the training set alone.",
                        rate_words(result.task, result.top));
  const auto tried_sizes = [](const RunResult& run) { return run.path.size() > 1; };
  if (result.runs[result.chosen].validation && std::ranges::any_of(result.runs, tried_sizes)) {
    words +=
        " Each fold is scored at the size that the others prefer, so it can lie below the peak of "
        "the validation curve.";
  }
  if (result.protocol == Protocol::honest && result.runs[result.chosen].validation) {
    words += " It alone chose the saved model and its settings.";
  }
  if (several && result.split == "folds") {
    words += " For the headline each fold made that choice itself, so it may match no row here.";
  }
  for (const RunResult& run : result.runs) {
    if (run.search != "none" || run.features.size() == result.columns) continue;
    words += markup(" The table counts what a search can pick: {} for the {} measured.",
                    with_commas(run.features.size()), with_commas(result.columns));
  }
  if (result.refit) words += " After the test, the saved model was fitted again to all the data.";
  page.footnote(words);
}

void add_options(Page& page, const OptionTexts& options) {
  if (options.empty()) return;
  page.heading("Options");
  Markup items;
  for (const auto& [name, value] : options) {
    items += fact("--" + name, value.empty() ? "–" : shortened(value, 300));
  }
  page.add(markup(R"(<dl class="options">{}</dl>)", items));
}

}  // namespace chromatex
