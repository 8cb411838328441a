#include <algorithm>
#include <cctype>
#include <format>

#include "report/sections.hpp"

namespace chromatex {
namespace {

Markup fact(const Markup& name, const Markup& value) {
  return markup("<div><dt>{}</dt><dd>{}</dd></div>", name, value);
}

Markup key_facts(const Subject& subject) {
  const Result& result = subject.result;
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
  if (!result.runs.empty()) {
    facts += fact("Features measured", with_commas(result.columns));
    facts +=
        fact("In the saved model", result.runs[result.chosen].search == "none"
                                       ? "all"
                                       : with_commas(result.runs[result.chosen].features.size()));
  }
  return markup(R"(<dl class="facts">{}</dl>)", facts);
}

Markup protocol_words(const Subject& subject) {
  const Result& result = subject.result;
  if (result.protocol == Protocol::honest) {
    const Markup how = result.validation_folds > 1
                           ? markup(
                                 " Its features and settings were chosen by {}-fold "
                                 "cross-validation inside the training {}s.",
                                 result.validation_folds, subject.unit())
                           : Markup();
    return markup(
        "<b>Honest protocol.</b> The test {}s had no influence on the model that they "
        "tested.{}",
        subject.unit(), how);
  }
  return markup(
      "<b>Paper protocol: this rate is optimistic.</b> Use it to compare with the published "
      "method, not as the rate to expect on new {}s.",
      subject.unit());
}

Markup split_words(const Subject& subject) {
  const Result& result = subject.result;
  const std::string tested = counted(result.test, subject.unit());
  if (result.split == "all") return markup("Each of the {} was a query against all.", tested);
  if (result.split == "folds") {
    return markup(
        "The rate comes from {}-fold cross-validation: each of the {} was tested once, "
        "by a model made from the other folds.",
        result.folds, tested);
  }
  return markup(
      "{} gave {} for training and {} for testing{}.",
      result.split == "own" ? "The data's own split" : "A seeded random split within each class",
      counted(result.train, subject.unit()), with_commas(result.test),
      result.task == Task::retrieve ? ", as queries against the training set" : "");
}

Markup group_words(const Subject& subject) {
  const Result& result = subject.result;
  if (result.ignore_groups || result.test_groups == 0 || result.test_groups >= result.test)
    return {};
  const bool kept_whole = result.split == "made" || result.split == "folds";
  return markup(
      " The test {}s come from {} of related ones{}; the interval takes only groups to be "
      "independent.",
      subject.unit(), counted(result.test_groups, "group"),
      kept_whole ? ", and no group was divided" : "");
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

std::string rate_words(Task task, int top) {
  if (task == Task::classify) return "accuracy";
  return top > 0 ? std::format("precision at {}", top) : "precision";
}

std::string search_title(const std::string& search) {
  if (search == "none") return "All features";
  std::string title = search;
  for (char& letter : title) letter = char(std::toupper(static_cast<unsigned char>(letter)));
  return title;
}

size_t look_of(const RunResult& run) {
  return run.search == "sfs" ? 0 : run.search == "sffs" ? 1 : run.search == "aco" ? 2 : 3;
}

std::string interval_words(const std::optional<Interval>& interval) {
  return interval ? percent(interval->low, 1) + " to " + percent(interval->high, 1) : "none";
}

void add_headline(Page& page, const Subject& subject) {
  const Result& result = subject.result;
  if (result.test == 0) {
    page.add(markup(R"(<p class="headline"><b>{}</b> {}{} indexed</p>)", with_commas(result.train),
                    subject.unit(), result.train == 1 ? "" : "s"));
    page.paragraph(
        markup("Without labels there is no rate to measure. Search the index with "
               "<kbd>chromatex query</kbd>."));
    page.add(key_facts(subject));
  } else {
    const Markup meaning =
        result.task == Task::classify
            ? markup("The share of test {}s that were given their true class.", subject.unit())
            : markup("The share of a query's first {} results that are of its class.", result.top);
    page.add(markup(R"(<p class="headline"><b>{}</b> {}</p><p class="interval">95% interval: {})"
                    "<small>{}</small></p>",
                    percent(result.scores.rate), rate_words(result.task, result.top),
                    interval_words(result.scores.interval), meaning));
    page.add(key_facts(subject));
    page.add(markup(R"(<div class="note"><p>{}</p><p>{}{}</p></div>)", protocol_words(subject),
                    split_words(subject), group_words(subject)));
  }
  add_cautions(page, result.warnings, result.skipped);
}

void add_cautions(Page& page, const std::vector<std::string>& warnings,
                  const std::vector<BadImage>& skipped) {
  constexpr size_t most_skipped = 50;
  Markup items;
  for (const std::string& warning : warnings) {
    items += markup("<p>{}</p>", shortened(warning, 600));
  }
  if (!skipped.empty()) {
    PageTable table({"File", "Cause"}, 2);
    for (size_t i = 0; i < std::min(skipped.size(), most_skipped); ++i) {
      table.add({shortened(skipped[i].path, 50), shortened(skipped[i].cause, 150)});
    }
    items += markup("<details><summary>What was skipped, and why{}</summary>{}</details>",
                    table.size() < skipped.size() ? markup(" (the first {})", table.size()) : "",
                    table.draw(most_skipped));
  }
  if (!items.empty()) page.add(markup(R"(<div class="note caution">{}</div>)", items));
}

void add_runs(Page& page, const Result& result) {
  if (result.test == 0 || result.runs.empty()) return;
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
  if (result.protocol == Protocol::honest && several && result.runs[result.chosen].validation) {
    words += " It decided which model was saved; the test did not.";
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
  page.paragraph(markup("<small>{}</small>", words));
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
