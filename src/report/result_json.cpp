#include "report/result_json.hpp"

#include <nlohmann/json.hpp>
#include <ranges>

#include "report/findings.hpp"
#include "report/wording.hpp"

namespace chromatex {
namespace {

using Json = nlohmann::ordered_json;

std::string dumped(const Json& json) {
  // A file name need not be UTF-8.
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

Json or_null(const std::optional<double>& value) { return value ? Json(*value) : Json(); }

Json or_null(const std::optional<Interval>& interval) {
  return interval ? Json::array({interval->low, interval->high}) : Json();
}

Json start(Task task, Protocol protocol) {
  return {{"format_version", 1},
          {"task", task == Task::classify ? "classify" : "retrieve"},
          {"protocol", protocol == Protocol::honest ? "honest" : "paper"}};
}

void add_context(Json& json, const auto& result, const std::vector<std::string>& warnings) {
  json["warnings"] = warnings;
  Json& skipped = json["skipped"] = Json::array();
  for (const auto& [path, cause] : result.skipped)
    skipped.push_back({{"path", path}, {"cause", cause}});
  json["options"] = Json::object();
  for (const auto& [name, text] : result.options) json["options"][name] = text;
}

void add_rates(Json& json, const Result& result, const Scores& scores) {
  if (result.test == 0) return;
  json[rate_name(result.task)] = scores.rate;
  json["interval"] = or_null(scores.interval);
  Json intervals = Json::object();
  const auto add = [&](const std::string& name, const std::optional<Estimate>& score) {
    json[name] = score ? Json(score->value) : Json();
    intervals[name] = score ? or_null(score->interval) : Json();
  };
  add(std::string("balanced_") + rate_name(result.task), scores.balanced);
  if (scores.image_rate) {
    json["images"] = scores.votes.size();
    json["image_accuracy"] = *scores.image_rate;
  }
  if (result.task == Task::retrieve) {
    json["recall"] = scores.recall;
    json["map"] = scores.map;
  } else {
    if (scores.group_rate && result.named_groups) json["group_accuracy"] = *scores.group_rate;
    add("auc", scores.auc);
    add("f1", scores.f1);
    add("kappa", scores.kappa);
    add("calibration_error", scores.calibration_error);
  }
  if (scores.positive) {
    add("sensitivity", scores.sensitivity);
    add("specificity", scores.specificity);
  }
  json["intervals"] = std::move(intervals);
  if (scores.repeats.size() > 1) json["repeats"] = scores.repeats;
}

/// What the rates are to be compared with, and what they assume.
void add_comparisons(Json& json, const Result& result) {
  if (result.test == 0) return;
  const Scores& scores = result.scores;
  json["headline"] = std::string(scores.unbalanced ? "balanced_" : "") + rate_name(result.task);
  json["baseline"] = scores.baseline;
  json["balanced_baseline"] = scores.balanced_baseline;
  json["independent"] = result.named_groups && !result.ignore_groups ? "groups" : "images";
  if (scores.positive) json["positive"] = result.classes[*scores.positive];
  if (result.task == Task::classify) json["unfamiliar"] = scores.unfamiliar;
  for (const auto& [name, rate] : result.robustness) json["robustness"][name] = rate;
  if (!result.robustness.empty()) json["robustness_rows"] = result.robustness_rows;
}

void add_details(Json& json, const Result& result) {
  if (result.test == 0) return;
  const bool classifies = result.task == Task::classify;
  Json& classes = json["by_class"] = Json::array();
  for (const ClassResult& row : result.scores.by_class) {
    Json entry{{"label", row.name}, {"train", row.train}, {"test", row.test}};
    const auto if_tested = [&](double value) { return row.test > 0 ? Json(value) : Json(); };
    entry["precision"] = classifies ? or_null(row.precision) : if_tested(row.rate);
    entry["recall"] = if_tested(classifies ? row.rate : row.recall);
    if (classifies) {
      entry["f1"] = or_null(row.f1);
      entry["auc"] = or_null(row.auc);
      entry["average_precision"] = or_null(row.average_precision);
    } else {
      entry["map"] = if_tested(row.map);
    }
    classes.push_back(std::move(entry));
  }
  if (!classifies) {
    json["precision_at_recall"] = result.scores.precision_at_recall;
    return;
  }
  for (const auto& [probability, accuracy, rows] : result.scores.reliability) {
    json["reliability"].push_back(
        {{"probability", probability}, {"accuracy", accuracy}, {"rows", rows}});
  }
  Json& cells = json["confusion"] = Json::array();
  for (const auto& [actual, predicted, count] : result.scores.confusion) {
    cells.push_back({{"actual", result.classes[actual]},
                     {"predicted", result.classes[predicted]},
                     {"count", count}});
  }
}

Json run_json(const Result& result, const RunResult& run) {
  Json json = Json::object();
  add_rates(json, result, run.scores);
  json["validation"] = or_null(run.validation);
  if (const RunResult& reference = reference_run(result); result.test > 0 && &run != &reference) {
    const auto [value, interval] = difference_of(run.scores, reference.scores);
    json["difference"] = {
        {"from", reference.search}, {"value", value}, {"interval", or_null(interval)}};
  }
  json["size"] = run.features.size();
  json["metric"] = run.model.metric;
  if (run.model.landmarks > 0) json["landmarks"] = run.model.landmarks;
  for (const auto& [family, weight] : run.model.family_weights)
    json["family_weights"][family] = weight;
  json["altered_copies"] = run.model.altered_copies;
  if (run.model.altered_copies > 0) json["copies_change_light"] = run.model.copies_change_light;
  if (run.shrinkage) json["shrinkage"] = *run.shrinkage;
  if (result.task == Task::classify) json["neighbours"] = run.neighbours;
  json["features"] = run.features;
  Json path = Json::array();
  for (const PathStep& step : run.path) {
    Json entry{{"size", step.size}, {"score", step.score}};
    if (step.validation) entry["validation"] = *step.validation;
    if (step.test) entry[rate_name(result.task)] = *step.test;
    if (!step.features.empty()) {
      entry["features"] = step.features;
    } else {
      entry["removed"] = step.removed;
      entry["added"] = step.added;
    }
    path.push_back(std::move(entry));
  }
  json["path"] = std::move(path);
  if (run.search == "none") return json;
  json["stop_reason"] = run.stop_reason;
  json["evaluations"] = run.evaluations;
  if (!run.progress.empty()) json["progress"] = run.progress;
  json["frequency"] = Json::object();
  for (const auto& [name, share] : run.frequency) json["frequency"][name] = share;
  return json;
}

}  // namespace

std::string to_json(const Result& result) {
  Json json = start(result.task, result.protocol);
  json["train"] = result.train;
  json["test"] = result.test;
  if (!result.evaluates()) json["chosen"] = result.runs[result.chosen].search;
  add_rates(json, result, result.scores);
  add_comparisons(json, result);
  json["validation"] = or_null(result.validation);
  if (result.task == Task::retrieve) json["top"] = result.top;
  json["split"] = result.split;
  if (result.folds > 0) json["folds"] = result.folds;
  json["validation_folds"] = result.validation_folds;
  json["test_groups"] = result.test_groups;
  json["columns"] = result.columns;
  json["optimistic"] =
      result.test > 0 && (result.protocol == Protocol::paper || result.ignore_groups ||
                          result.overlap.shared_groups > 0);
  json["overlap"] = {{"identical_images", result.overlap.identical_images},
                     {"near_copies", result.overlap.near_copies},
                     {"shared_groups", result.overlap.shared_groups}};
  json["unseen_classes"] = result.unseen_classes;
  add_context(json, result, warnings_of(result));
  add_details(json, result);
  for (const RunResult& run : result.runs) {
    if (result.evaluates()) {
      json["model"] = {{"metric", run.model.metric}, {"features", run.features}};
    } else {
      json["runs"][run.search] = run_json(result, run);
    }
  }
  return dumped(json);
}

std::string to_json(const SweepResult& sweep) {
  Json json = start(sweep.task, sweep.protocol);
  for (const auto& [name, values] : sweep.varied) json["varied"][name] = values;
  add_context(json, sweep, sweep.warnings);
  for (const SweepCell& cell : sweep.cells) {
    Json entry = Json::object();
    for (const auto& [option, value] : std::views::zip(sweep.varied, cell.values)) {
      entry["options"][option.first] = value;
    }
    entry["validation"] = or_null(cell.validation);
    entry[rate_name(sweep.task)] = cell.rate;
    entry["interval"] = or_null(cell.interval);
    entry["chosen"] = cell.chosen;
    entry["size"] = cell.size;
    entry["columns"] = cell.columns;
    entry["folder"] = cell.folder;
    json["cells"].push_back(std::move(entry));
  }
  return dumped(json);
}

}  // namespace chromatex
