#include "report/wording.hpp"

#include <cctype>
#include <cmath>
#include <format>
#include <map>

#include "core/text.hpp"
#include "report/markup.hpp"

namespace chromatex {

std::string percent(std::optional<double> share, int decimals) {
  return share && std::isfinite(*share) ? std::format("{:.{}f}%", 100 * *share, decimals) : "–";
}

std::string with_commas(size_t number) {
  return number < 1000 ? std::to_string(number)
                       : std::format("{},{:03}", with_commas(number / 1000), number % 1000);
}

std::string counted(size_t number, std::string_view noun) {
  const char* ending = number == 1 ? "" : noun.ends_with('s') ? "es" : "s";
  return std::format("{} {}{}", with_commas(number), noun, ending);
}

std::string capitalised(std::string text) {
  text[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(text[0])));
  return text;
}

const char* rate_name(Task task) { return task == Task::classify ? "accuracy" : "precision"; }

std::string rate_words(Task task, int top) {
  return task == Task::retrieve && top > 0 ? std::format("precision at {}", top) : rate_name(task);
}

std::string headline_name(const Result& result) {
  return (result.scores.unbalanced ? "balanced " : "") + rate_words(result.task, result.top);
}

std::string score_words(double value, bool percentage) {
  return percentage ? percent(value) : std::format("{:.3f}", value);
}

std::string interval_words(const std::optional<Interval>& interval, bool percentage) {
  if (!interval) return "too few groups to tell";
  if (!percentage) return std::format("{:.3f} to {:.3f}", interval->low, interval->high);
  return percent(interval->low, 1) + " to " + percent(interval->high, 1);
}

std::string estimate_words(const Estimate& estimate, bool percentage) {
  const std::string value = score_words(estimate.value, percentage);
  return estimate.interval
             ? std::format("{} ({})", value, interval_words(estimate.interval, percentage))
             : value;
}

std::string difference_words(const Estimate& difference) {
  const auto& [value, ends] = difference;
  return std::format(
      "{:+.2f}{}", 100 * value,
      ends ? std::format(" ({:+.1f} to {:+.1f})", 100 * ends->low, 100 * ends->high) : "");
}

std::string model_words(const RunResult& run) {
  const std::string features = counted(run.features.size(), "feature");
  return run.search == "none" ? "all " + features : features + " from " + search_title(run.search);
}

std::string setting_words(const RunResult& run) {
  std::vector<std::string> settings;
  if (run.model.landmarks > 0) settings.push_back(counted(run.model.landmarks, "landmark"));
  if (run.shrinkage) settings.push_back(std::format("shrinkage {:g}", *run.shrinkage));
  for (const auto& [family, weight] : run.model.family_weights) {
    if (weight != 1) settings.push_back(std::format("{} features at weight {:g}", family, weight));
  }
  if (run.neighbours > 1)
    settings.push_back(std::format("a vote of {} neighbours", run.neighbours));
  if (const int copies = run.model.altered_copies; copies > 0) {
    settings.push_back(std::format("trained with {} altered {} of an image{}", copies,
                                   copies == 1 ? "copy" : "copies",
                                   run.model.copies_change_light ? "" : " in unchanged light"));
  }
  return joined(settings, ", ");
}

std::string alteration_words(const std::string& name) {
  const std::map<std::string, std::string> words = {{"turned", "turned by 90°"},
                                                    {"jpeg", "saved as JPEG at quality 75"},
                                                    {"blurred", "blurred at sigma 1"},
                                                    {"enlarged", "enlarged 1.25 times"},
                                                    {"brighter", "10% brighter"}};
  return words.contains(name) ? words.at(name) : name;
}

std::string search_title(const std::string& search) {
  if (search == "none") return "All features";
  return search == "sfs" ? "SFS" : search == "sffs" ? "SFFS" : "ACO";
}

const char* unit_of(const Result& result) {
  return result.tiled ? "tile" : result.from_table ? "row" : "image";
}

std::string split_words(const Result& result) {
  const std::string tested = counted(result.test, unit_of(result));
  if (result.evaluates())
    return std::format("The saved model was applied to {}, and nothing was fitted.", tested);
  if (result.split == "all") return std::format("Each of the {} was a query against all.", tested);
  const std::vector<double>& repeats = result.scores.repeats;
  const std::string pooled =
      repeats.size() < 2
          ? ""
          : std::format(" The scores pool {} such draws, whose {} ranged from {} to {}.",
                        repeats.size(), rate_name(result.task),
                        percent(std::ranges::min(repeats), 1),
                        percent(std::ranges::max(repeats), 1));
  if (result.split == "folds") {
    const bool by_group = result.named_groups && size_t(result.folds) == result.test_groups;
    return std::format("In {} cross-validation, each of the {} was held out once.{}",
                       by_group ? "leave-one-group-out" : std::format("{}-fold", result.folds),
                       tested, pooled);
  }
  if (repeats.size() > 1)
    return std::format("A seeded random split within each class held out about half of the {}s.{}",
                       unit_of(result), pooled);
  return std::format(
      "{} held out {} for testing{}, and left {} for training.",
      result.split == "own" ? "The data's own split" : "A seeded random split within each class",
      tested, result.task == Task::retrieve ? ", as queries" : "", with_commas(result.train));
}

std::string independence_words(const Result& result) {
  const char* unit = unit_of(result);
  if (result.ignore_groups)
    return std::format("The rate assumes that every {} is independent.", unit);
  if (result.by_regions) return "The rate assumes that annotated regions are independent.";
  if (result.split == "all" || result.overlap.shared_groups > 0) {
    return std::format("The rate assumes that every {} is independent.",
                       result.from_table ? "row" : "image");
  }
  if (!result.named_groups) {
    return std::format(
        "No groups were given, so the rate assumes that every {} is independent{}.",
        result.from_table ? "row" : "image",
        result.tiled && !result.evaluates() ? "; the tiles of an image stayed together" : "");
  }
  return std::format("The test {}s come from {}{}; the rate assumes that groups are independent.",
                     unit, counted(result.test_groups, "group"),
                     result.evaluates() ? "" : ", each held out whole");
}

std::string baseline_words(const Result& result) {
  const Scores& scores = result.scores;
  const std::string method =
      result.task == Task::retrieve
          ? "results drawn at random"
          : std::format("always answering “{}”, the commonest training class",
                        shortened(result.classes[scores.commonest]));
  return std::format("The baseline is {}, from {}.", percent(scores.headline_baseline()), method);
}

}  // namespace chromatex
