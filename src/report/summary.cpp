#include <format>
#include <ranges>

#include "core/text.hpp"
#include "report/findings.hpp"
#include "report/report.hpp"
#include "report/wording.hpp"

namespace chromatex {
namespace {

std::string note_lines(const std::vector<std::string>& warnings) {
  std::string text;
  for (const std::string& warning : warnings) text += std::format("Note: {}\n", warning);
  return text;
}

/// The scores that the first line does not give.
std::string other_scores(const Result& result) {
  const Scores& scores = result.scores;
  const std::string rate = rate_words(result.task, result.top);
  std::vector<std::string> parts = {
      scores.unbalanced ? std::format("{} {}", rate, percent(scores.rate))
                        : std::format("balanced {} {}", rate, percent(scores.balanced.value))};
  const auto add = [&](const std::string& name, const std::optional<Estimate>& score,
                       bool percentage) {
    if (score) parts.push_back(name + " " + score_words(score->value, percentage));
  };
  if (result.task == Task::retrieve) {
    add(std::format("recall at {}", result.top), Estimate{scores.recall}, true);
    add("mean average precision", Estimate{scores.map}, true);
  }
  add("AUC", scores.auc, false);
  add("F1", scores.f1, false);
  add("kappa", scores.kappa, false);
  std::string text = capitalised(joined(parts, ", ")) + "\n";
  if (scores.sensitivity && scores.specificity) {
    text +=
        std::format("Sensitivity for “{}” {}, specificity {}\n", result.classes[*scores.positive],
                    estimate_words(*scores.sensitivity), estimate_words(*scores.specificity));
  }
  if (scores.image_rate)
    text += std::format("By vote, {} of {}\n", percent(scores.image_rate),
                        counted(scores.votes.size(), "image"));
  if (scores.group_rate && result.named_groups) {
    const auto voting = std::ranges::count_if(
        scores.by_group, [](const GroupResult& group) { return group.vote.has_value(); });
    text += std::format("By vote, {} of {} with one label\n", percent(scores.group_rate),
                        counted(voting, "group"));
  }
  if (!result.robustness.empty()) {
    parts.clear();
    for (const auto& [name, altered] : result.robustness)
      parts.push_back(name + " " + percent(altered, 1));
    text += std::format("With altered images: {}\n", joined(parts, ", "));
  }
  return text;
}

std::string runs_table(const Result& result) {
  constexpr std::string_view line = "  {:<26}{:>10}{:>9}  {}\n";
  const RunResult& reference = reference_run(result);
  std::string text =
      std::format(line, "model", "validation", "test", result.runs.size() > 1 ? "difference" : "");
  for (const RunResult& run : result.runs) {
    const bool saved = &run == &result.runs[result.chosen];
    std::string remarks =
        &run == &reference ? ""
                           : difference_words(difference_of(run.scores, reference.scores)) + "  ";
    text += std::format(line, model_words(run), percent(run.validation),
                        percent(run.scores.headline().value), remarks + (saved ? "(saved)" : ""));
  }
  return text;
}

}  // namespace

std::string summary(const Result& result) {
  if (result.test == 0) {
    return std::format("Indexed {}. Without labels there is nothing to score.\n{}",
                       counted(result.train, unit_of(result)), note_lines(warnings_of(result)));
  }
  const auto [rate, interval] = result.scores.headline();
  return std::format("{} {} (95% interval: {})\n{}\n{}\n{}\n{}\n{}{}",
                     capitalised(headline_name(result)), percent(rate), interval_words(interval),
                     baseline_words(result), split_words(result), independence_words(result),
                     other_scores(result), result.evaluates() ? "" : runs_table(result) + "\n",
                     note_lines(warnings_of(result)));
}

std::string summary(const SweepResult& sweep) {
  constexpr size_t most_cells = 10;
  std::string text =
      std::format("{} of {} cells, best validation first\n\n  validation     test  cell\n",
                  capitalised(rate_words(sweep.task, sweep.top)), sweep.cells.size());
  for (const SweepCell& cell : sweep.cells | std::views::take(most_cells)) {
    text += std::format("  {:>10}{:>9} ", percent(cell.validation), percent(cell.rate));
    for (const auto& [option, value] : std::views::zip(sweep.varied, cell.values)) {
      text += std::format(" {}={}", option.first, value);
    }
    text += "\n";
  }
  if (sweep.cells.size() > most_cells) text += "  The rest are in sweep.csv.\n";
  return text + "\n" + note_lines(sweep.warnings);
}

}  // namespace chromatex
