#include <format>
#include <ranges>

#include "report/report.hpp"
#include "report/wording.hpp"

namespace chromatex {
namespace {

std::string note_lines(const std::vector<std::string>& warnings) {
  std::string text;
  for (const std::string& warning : warnings) text += std::format("Note: {}\n", warning);
  return text;
}

}  // namespace

std::string summary(const Result& result) {
  if (result.test == 0) {
    return std::format("Indexed {}. Without labels there is nothing to score.\n{}",
                       counted(result.train, unit_of(result)), note_lines(result.warnings));
  }
  const Scores& scores = result.scores;
  std::string text = std::format(
      "{} {} (95% interval: {})\n{}\n", capitalised(rate_words(result.task, result.top)),
      percent(scores.rate), interval_words(scores.interval), protocol_words(result));
  text += result.task == Task::classify
              ? std::format("Balanced accuracy {}\n", percent(scores.balanced))
              : std::format("Recall at {} {}, mean average precision {}\n", result.top,
                            percent(scores.recall), percent(scores.map));
  if (scores.image_rate) {
    text += std::format("By vote, {} of {}\n", percent(scores.image_rate),
                        counted(scores.votes.size(), "image"));
  }
  text += "\n  search   features  validation     test\n";
  for (const RunResult& run : result.runs) {
    text += std::format("  {:<8}{:>9}{:>12}{:>9}{}\n", run.search, run.features.size(),
                        percent(run.validation), percent(run.scores.rate),
                        &run == &result.runs[result.chosen] ? "  saved" : "");
  }
  return text + "\n" + note_lines(result.warnings);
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
