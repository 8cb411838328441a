#include <algorithm>
#include <ranges>

#include "report/findings.hpp"
#include "report/sections/sections.hpp"

namespace chromatex {
namespace {

Markup fact(const Markup& name, const Markup& value) {
  return markup("<div><dt>{}</dt><dd>{}</dd></div>", name, value);
}

Markup model_cell(const RunResult& run, bool saved) {
  return markup("{}{}<small>{}</small>", capitalised(model_words(run)), saved ? " (saved)" : "",
                setting_words(run));
}

}  // namespace

void add_headline(Page& page, const Result& result) {
  const char* unit = unit_of(result);
  if (result.test == 0) {
    page.add(markup(R"(<p class="headline"><b>{}</b> {}{} indexed</p>)", with_commas(result.train),
                    unit, result.train == 1 ? "" : "s"));
    page.paragraph(markup(
        "Without labels there is no rate. Search the index with <kbd>chromatex query</kbd>."));
    return;
  }
  Markup meaning =
      result.task == Task::classify
          ? markup("The share of test {}s that got their true class", unit)
          : markup("The share of a query's first {} results that are of its class", result.top);
  meaning +=
      result.scores.unbalanced ? ", averaged over the classes because their sizes differ." : ".";
  const auto [rate, interval] = result.scores.headline();
  page.headline(rate, headline_name(result), interval, meaning);
  page.add(markup(
      R"(<dl class="answers">{}{}</dl>)", fact("Compared with", baseline_words(result)),
      fact("Tested on", markup("{} <b>{}</b>", split_words(result), independence_words(result)))));
}

void add_key_facts(Page& page, const Result& result) {
  const Scores& scores = result.scores;
  Markup facts;
  if (result.test > 0) {
    if (scores.unbalanced)
      facts += fact("Plain " + rate_words(result.task, result.top), percent(scores.rate));
    if (scores.auc) facts += fact("AUC", score_words(scores.auc->value, false));
    if (scores.sensitivity) facts += fact("Sensitivity", percent(scores.sensitivity->value));
    if (scores.specificity) facts += fact("Specificity", percent(scores.specificity->value));
    if (result.task == Task::retrieve) {
      facts += fact(markup("Recall at {}", result.top), percent(scores.recall));
      facts += fact("Mean average precision", percent(scores.map));
    }
    if (scores.image_rate) facts += fact("Whole images, by vote", percent(scores.image_rate));
    if (scores.group_rate && result.named_groups)
      facts += fact("Groups, by vote", percent(scores.group_rate));
    if (result.robustness.size() > 1) {
      facts += fact(
          "Altered images, at worst",
          percent(std::ranges::min(result.robustness | std::views::drop(1) | std::views::values)));
    }
    facts += fact("Classes", with_commas(result.classes.size()));
  }
  facts += fact("Features in the model", with_commas(result.runs[result.chosen].features.size()));
  page.add(markup(R"(<dl class="facts">{}</dl>)", facts));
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
  if (!items.empty())
    page.add(markup(R"(<div class="note caution"><h3>Beware</h3>{}</div>)", items));
}

void add_runs(Page& page, const Result& result) {
  if (result.test == 0 || result.evaluates()) return;
  const bool several = result.runs.size() > 1;
  const RunResult& reference = reference_run(result);
  page.heading(several ? "Models compared" : "The model");
  if (const std::string words = compact_model_words(result); !words.empty()) page.paragraph(words);
  std::vector<Markup> headings = {"Model", "Validation",
                                  result.scores.unbalanced ? "Test, balanced" : "Test"};
  if (several) headings.emplace_back("Difference");
  PageTable table(headings, 1);
  for (const RunResult& run : result.runs) {
    const bool saved = several && &run == &result.runs[result.chosen];
    const auto [rate, interval] = run.scores.headline();
    std::vector<Markup> cells = {
        model_cell(run, saved), percent(run.validation),
        markup("{}<small>{}</small>", percent(rate), interval ? interval_words(interval) : "")};
    if (&run != &reference) {
      const auto [points, ends] = difference_of(run.scores, reference.scores);
      cells.push_back(
          markup("{:+.2f}<small>{}</small>", 100 * points,
                 ends ? markup("{:+.1f} to {:+.1f}", 100 * ends->low, 100 * ends->high) : ""));
    }
    cells.resize(headings.size());
    table.add(cells, saved);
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
  if (several)
    words += markup(
        " The difference is from {}, in points, on the same test {}s, with its 95% interval.",
        model_words(reference), unit_of(result));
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

void add_methods(Page& page, const Methods& methods) {
  page.heading("Methods");
  page.paragraph(methods.paragraph);
  Markup references;
  for (const std::string& reference : methods.references)
    references += markup("<li>{}</li>", reference);
  page.add(markup(R"(<pre>{}</pre><ol class="references">{}</ol>)", methods.command, references));
  page.footnote("methods.md has this text.");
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
