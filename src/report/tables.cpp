#include "report/tables.hpp"

#include <algorithm>
#include <format>

#include "core/text.hpp"
#include "report/result_json.hpp"
#include "report/sections.hpp"

namespace chromatex {
namespace {

std::string cell_or_empty(const std::optional<double>& value) {
  return value ? std::format("{}", *value) : "";
}

std::string classes_table(const Result& result) {
  const bool classifies = result.task == Task::classify;
  std::string csv = classifies ? "label,train,test,precision,recall\n"
                               : "label,train,test,precision,recall,map\n";
  for (const ClassResult& row : result.scores.by_class) {
    const auto tested = [&](double value) { return row.test > 0 ? std::format("{}", value) : ""; };
    csv += std::format("{},{},{},", csv_cell(row.name), row.train, row.test);
    csv += classifies
               ? std::format("{},{}\n", cell_or_empty(row.precision), tested(row.rate))
               : std::format("{},{},{}\n", tested(row.rate), tested(row.recall), tested(row.map));
  }
  return csv;
}

std::string selected_table(const Result& result) {
  std::string csv = "search,feature,in_model,share_of_folds\n";
  for (const RunResult& run : result.runs) {
    if (run.search == "none") continue;
    std::map<std::string, double> shares(run.frequency.begin(), run.frequency.end());
    for (const std::string& name : run.features) {
      csv += std::format("{},{},1,{}\n", run.search, csv_cell(name), shares[name]);
      shares.erase(name);
    }
    for (const auto& [name, share] : run.frequency) {
      if (shares.contains(name))
        csv += std::format("{},{},0,{}\n", run.search, csv_cell(name), share);
    }
  }
  return csv;
}

std::string predictions_table(const Result& result, const Evidence& evidence) {
  std::string csv = "path,label,predicted,correct,nearest,distance,unfamiliar\n";
  for (const Prediction& prediction : evidence.predictions) {
    const RowName row = evidence.name(prediction.row);
    const std::string& predicted = result.classes[prediction.predicted];
    csv += std::format("{},{},{},{:d},{},{},{:d}\n", csv_cell(row_path(row)), csv_cell(row.label),
                       csv_cell(predicted), predicted == row.label,
                       csv_cell(row_path(evidence.name(prediction.nearest))), prediction.distance,
                       prediction.unfamiliar);
  }
  return csv;
}

std::string votes_table(const Result& result, const Evidence& evidence) {
  std::string csv = "path,label,predicted,correct,share,tiles\n";
  for (const ImageVote& vote : result.scores.votes) {
    const RowName row = evidence.name(vote.row);
    const std::string& predicted = result.classes[vote.predicted];
    csv += std::format("{},{},{},{:d},{},{}\n", csv_cell(row.path), csv_cell(row.label),
                       csv_cell(predicted), predicted == row.label, vote.share, vote.tiles);
  }
  return csv;
}

std::string rate_title(Task task, int top) {
  return static_cast<char>(std::toupper(rate_words(task, top)[0])) +
         rate_words(task, top).substr(1);
}

std::string closing_lines(const auto& result) {
  std::string text;
  for (const std::string& warning : result.warnings) text += std::format("Note: {}\n", warning);
  return text;
}

}  // namespace

std::string row_path(const RowName& row) {
  return row.tile ? std::format("{}#x={}&y={}", row.path, row.tile->x, row.tile->y) : row.path;
}

Files result_tables(const Result& result, const Evidence& evidence) {
  if (result.test == 0) return {};
  Files files{{"classes.csv", classes_table(result)}, {"selected.csv", selected_table(result)}};
  if (result.task == Task::classify) files["predictions.csv"] = predictions_table(result, evidence);
  if (!result.scores.votes.empty()) files["votes.csv"] = votes_table(result, evidence);
  return files;
}

std::string sweep_table(const SweepResult& sweep) {
  std::string csv;
  for (const auto& [name, values] : sweep.varied) csv += name + ",";
  csv += std::format("validation,{},low,high,chosen,size,columns,folder\n", rate_name(sweep.task));
  for (const SweepCell& cell : sweep.cells) {
    for (const std::string& value : cell.values) csv += csv_cell(value) + ",";
    csv += std::format("{},{},{},{},{},{},{}\n", cell_or_empty(cell.validation), cell.rate,
                       cell.interval ? std::format("{},{}", cell.interval->low, cell.interval->high) : ",", cell.chosen, cell.size, cell.columns,
                       cell.folder);
  }
  return csv;
}

std::string summary(const Result& result) {
  if (result.test == 0) {
    return std::format("Indexed {} {}. Without labels there is nothing to score.\n{}", result.train,
                       result.tiled ? "tiles" : "images", closing_lines(result));
  }
  const Scores& scores = result.scores;
  const std::string title = rate_title(result.task, result.top);
  std::string text = std::format(
      "{} {:.2f}% (95% interval {}) on {} test {}, {} protocol\n", title,
      100 * scores.rate, interval_words(scores.interval), result.test,
      result.tiled ? "tiles" : "rows", result.protocol == Protocol::honest ? "honest" : "paper");
  if (result.task == Task::classify) {
    text += std::format("Balanced accuracy {:.2f}%\n", 100 * scores.balanced);
  } else {
    text += std::format("Recall at {} {:.2f}%, mean average precision {:.2f}%\n", result.top,
                        100 * scores.recall, 100 * scores.map);
  }
  if (scores.image_rate) {
    text += std::format("By vote, {:.2f}% of {} images\n", 100 * *scores.image_rate, scores.votes.size());
  }
  text += std::format("\n  {:<8}{:>9}{:>12}{:>9}\n", "search", "features", "validation", "test");
  for (const RunResult& run : result.runs) {
    text += std::format("  {:<8}{:>9}{:>12}{:>9}{}\n", run.search, run.features.size(),
                        percent(run.validation), percent(run.scores.rate),
                        &run == &result.runs[result.chosen] ? "  saved" : "");
  }
  return text + "\n" + closing_lines(result);
}

std::string summary(const SweepResult& sweep) {
  const size_t shown = std::min<size_t>(sweep.cells.size(), 10);
  std::string text =
      std::format("{} of {} cells, best validation first\n\n  {:>10}{:>9}  cell\n",
                  rate_title(sweep.task, sweep.top), sweep.cells.size(), "validation", "test");
  for (const SweepCell& cell : std::span(sweep.cells).first(shown)) {
    text += std::format("  {:>10}{:>9} ", percent(cell.validation), percent(cell.rate));
    for (size_t v = 0; v < cell.values.size(); ++v) {
      text += std::format(" {}={}", sweep.varied[v].first, cell.values[v]);
    }
    text += "\n";
  }
  if (shown < sweep.cells.size()) text += "  The rest are in sweep.csv.\n";
  return text + "\n" + closing_lines(sweep);
}

}  // namespace chromatex
