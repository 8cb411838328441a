#include "report/tables.hpp"

#include "report/wording.hpp"

namespace chromatex {
namespace {

/// Adds a number to the last line.
void add_cell(std::string& csv, auto number) {
  csv.back() = ',';
  std::format_to(std::back_inserter(csv), "{}\n", number);
}

std::string classes_table(const Result& result) {
  const bool classifies = result.task == Task::classify;
  std::string csv = std::format("label,train,test,precision,recall{}\n",
                                classifies ? ",f1,auc,average_precision" : ",map");
  for (const ClassResult& row : result.scores.by_class) {
    const auto tested = [&](double value) {
      return row.test > 0 ? value : std::optional<double>();
    };
    csv += classifies ? csv_line(row.name, row.train, row.test, row.precision, tested(row.rate),
                                 row.f1, row.auc, row.average_precision)
                      : csv_line(row.name, row.train, row.test, tested(row.rate),
                                 tested(row.recall), tested(row.map));
  }
  return csv;
}

std::string selected_table(const Result& result) {
  std::string csv = "search,feature,in_model,share_of_folds\n";
  for (const RunResult& run : result.runs) {
    if (run.search == "none") continue;
    std::map<std::string, double> shares(run.frequency.begin(), run.frequency.end());
    for (const std::string& name : run.features) {
      csv += csv_line(run.search, name, true, shares[name]);
      shares.erase(name);
    }
    for (const auto& [name, share] : run.frequency) {
      if (shares.contains(name)) csv += csv_line(run.search, name, false, share);
    }
  }
  return csv;
}

std::string predictions_table(const Result& result, const Evidence& evidence) {
  constexpr size_t most_probabilities = 100;
  const size_t shown = result.classes.size() <= most_probabilities ? result.classes.size() : 0;
  const bool repeats = result.scores.repeats.size() > 1;
  std::string csv = "path,label,predicted,correct,nearest,distance,unfamiliar,probability";
  for (size_t label = 0; label < shown; ++label)
    csv += "," + csv_cell("p:" + result.classes[label]);
  csv += repeats ? ",repeat\n" : "\n";
  for (const Prediction& prediction : evidence.predictions) {
    const RowName row = evidence.name(prediction.row);
    const std::string& predicted = result.classes[prediction.predicted];
    csv += csv_line(row_path(row), row.label, predicted, predicted == row.label,
                    row_path(evidence.name(prediction.nearest)), prediction.distance,
                    prediction.unfamiliar, prediction.probabilities.at(prediction.predicted));
    for (size_t label = 0; label < shown; ++label) add_cell(csv, prediction.probabilities[label]);
    if (repeats) add_cell(csv, prediction.repeat + 1);
  }
  return csv;
}

std::string votes_table(const Result& result, const Evidence& evidence) {
  const bool repeats = result.scores.repeats.size() > 1;
  std::string csv =
      std::format("path,label,predicted,correct,share,tiles{}\n", repeats ? ",repeat" : "");
  for (const ImageVote& vote : result.scores.votes) {
    const RowName row = evidence.name(vote.row);
    const std::string& predicted = result.classes[vote.predicted];
    csv += csv_line(row.path, row.label, predicted, predicted == row.label, vote.share, vote.tiles);
    if (repeats) add_cell(csv, vote.repeat + 1);
  }
  return csv;
}

std::string groups_table(const Result& result, const Evidence& evidence) {
  const bool classifies = result.task == Task::classify;
  std::string csv = std::format("group,label,rows,{}{}\n", rate_name(result.task),
                                classifies ? ",predicted,correct,share" : "");
  for (const GroupResult& group : result.scores.by_group) {
    csv += csv_line(group_name(result, evidence, group),
                    group.label < 0 ? "" : result.classes[group.label], group.rows, group.rate);
    if (!classifies) continue;
    csv.back() = ',';
    const std::optional<ImageVote>& vote = group.vote;
    csv += vote ? csv_line(result.classes[vote->predicted], vote->predicted == vote->actual,
                           vote->share)
                : ",,\n";
  }
  return csv;
}

}  // namespace

std::string row_path(const RowName& row) {
  return row.tile ? std::format("{}#x={}&y={}", row.path, row.tile->x, row.tile->y) : row.path;
}

std::string group_name(const Result& result, const Evidence& evidence, const GroupResult& group) {
  const bool named =
      size_t(group.group) < result.group_names.size() && !result.group_names[group.group].empty();
  return named ? result.group_names[group.group] : evidence.name(group.row).path;
}

Files result_tables(const Result& result, const Evidence& evidence) {
  if (result.test == 0) return {};
  Files files{{"classes.csv", classes_table(result)},
              {"groups.csv", groups_table(result, evidence)}};
  if (!result.evaluates()) files["selected.csv"] = selected_table(result);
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
    const auto end = [&](auto which) {
      return cell.interval.transform([&](Interval ends) { return ends.*which; });
    };
    csv += csv_line(cell.validation, cell.rate, end(&Interval::low), end(&Interval::high),
                    cell.chosen, cell.size, cell.columns, cell.folder);
  }
  return csv;
}

}  // namespace chromatex
