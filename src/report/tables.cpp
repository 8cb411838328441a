#include "report/tables.hpp"

#include "report/wording.hpp"

namespace chromatex {
namespace {

std::string classes_table(const Result& result) {
  const bool classifies = result.task == Task::classify;
  std::string csv = std::format("label,train,test,precision,recall{}\n", classifies ? "" : ",map");
  for (const ClassResult& row : result.scores.by_class) {
    const auto tested = [&](double value) {
      return row.test > 0 ? value : std::optional<double>();
    };
    csv += classifies ? csv_line(row.name, row.train, row.test, row.precision, tested(row.rate))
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
  std::string csv = "path,label,predicted,correct,nearest,distance,unfamiliar\n";
  for (const Prediction& prediction : evidence.predictions) {
    const RowName row = evidence.name(prediction.row);
    const std::string& predicted = result.classes[prediction.predicted];
    csv += csv_line(row_path(row), row.label, predicted, predicted == row.label,
                    row_path(evidence.name(prediction.nearest)), prediction.distance,
                    prediction.unfamiliar);
  }
  return csv;
}

std::string votes_table(const Result& result, const Evidence& evidence) {
  std::string csv = "path,label,predicted,correct,share,tiles\n";
  for (const ImageVote& vote : result.scores.votes) {
    const RowName row = evidence.name(vote.row);
    const std::string& predicted = result.classes[vote.predicted];
    csv += csv_line(row.path, row.label, predicted, predicted == row.label, vote.share, vote.tiles);
  }
  return csv;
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
    const auto end = [&](auto which) {
      return cell.interval.transform([&](Interval ends) { return ends.*which; });
    };
    csv += csv_line(cell.validation, cell.rate, end(&Interval::low), end(&Interval::high),
                    cell.chosen, cell.size, cell.columns, cell.folder);
  }
  return csv;
}

}  // namespace chromatex
