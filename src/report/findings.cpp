#include "report/findings.hpp"

#include <cmath>
#include <format>
#include <set>

#include "report/wording.hpp"

namespace chromatex {
namespace {

std::string baseline_warning(const Result& result) {
  const auto [rate, interval] = result.scores.headline();
  const double baseline = result.scores.headline_baseline();
  if (rate <= baseline + 1e-12) {
    return std::format("The model does not beat the baseline of {}.", percent(baseline));
  }
  if (rate == 1 || !interval || interval->low > baseline) return {};
  return std::format(
      "The model does not beat the baseline of {} by more than chance could explain.",
      percent(baseline));
}

std::string shift_warning(const Result& result) {
  const Scores& scores = result.scores;
  // A small index is validated at another depth than it is tested at.
  const bool same_depth = result.task == Task::classify || result.train >= 3 * size_t(result.top);
  if (!result.validation || !same_depth || !scores.interval) return {};
  // Validation is about as uncertain as the test, so their difference has sqrt(2) times the margin.
  const double margin = std::sqrt(2) * (scores.interval->high - scores.rate);
  if (*result.validation - scores.rate <= std::max(0.05, margin)) return {};
  return std::format(
      "The test {0}s differ from the training {0}s: the {1} falls from {2} in validation to {3} on "
      "the test. Expect the lower rate, and train on {0}s from more sources.",
      result.from_table ? "row" : "image", rate_words(result.task, result.top),
      percent(result.validation, 1), percent(scores.rate, 1));
}

std::string unfamiliar_warning(const Result& result) {
  const double share = result.scores.unfamiliar;
  if (share <= 0.2 || share * result.test < 10) return {};
  return std::format("{} of the test {}s are flagged as unfamiliar to the model.",
                     percent(share, 0), unit_of(result));
}

std::string robustness_warning(const Result& result) {
  if (result.robustness.empty()) return {};
  const double unchanged = result.robustness[0].second;
  const auto [name, worst] =
      std::ranges::min(result.robustness, {}, [](const auto& entry) { return entry.second; });
  // The loss must also be five images, so that a small test set raises no alarm by chance.
  if (unchanged - worst <= std::max(0.1, 5.0 / result.robustness_rows)) return {};
  return std::format(
      "The {} falls from {} to {} when test images are {}. Prepare new images as these were, or "
      "train on images from more sources.",
      rate_words(result.task, result.top), percent(unchanged, 1), percent(worst, 1),
      name == "jpeg" ? "saved as JPEG" : name);
}

/// A feature is computed together with the others of its family that share its parameters.
size_t feature_sets(const RunResult& run) {
  std::set<std::pair<std::string, std::array<int, 3>>> sets;
  for (const Column& column : run.columns) sets.emplace(column.family, column.parameters);
  return sets.size();
}

}  // namespace

std::vector<std::string> warnings_of(const Result& result) {
  std::vector<std::string> all;
  if (result.test > 0)
    all = {baseline_warning(result), shift_warning(result), unfamiliar_warning(result),
           robustness_warning(result)};
  all.append_range(result.warnings);
  std::set<std::string> seen = {""};
  std::erase_if(all, [&](const std::string& warning) { return !seen.insert(warning).second; });
  return all;
}

const RunResult& reference_run(const Result& result) {
  const auto full = std::ranges::find(result.runs, "none", &RunResult::search);
  return full != result.runs.end() ? *full : result.runs[result.chosen];
}

const RunResult* compact_run(const Result& result) {
  const RunResult* best = nullptr;
  for (const RunResult& run : result.runs) {
    if (run.search == "none") continue;
    if (&run == &result.runs[result.chosen]) return &run;
    if (!best || run.validation > best->validation) best = &run;
  }
  return best;
}

std::string compact_model_words(const Result& result) {
  const RunResult* compact = compact_run(result);
  const RunResult& full = reference_run(result);
  if (!compact || full.search != "none" || result.test == 0) return {};
  const auto [gain, interval] = difference_of(compact->scores, full.scores);
  std::string words =
      std::abs(gain) < 5e-5
          ? "The compact model scores the same as the full one"
          : std::format("The compact model scores {:.2f} points {} than the full one",
                        100 * std::abs(gain), gain < 0 ? "lower" : "higher");
  if (std::abs(gain) >= 5e-5 && (!interval || interval->low * interval->high <= 0))
    words += ", which may be chance";
  words += std::format(". It uses {} of the features",
                       percent(double(compact->features.size()) / full.features.size(), 1));
  if (result.from_table || feature_sets(*compact) == feature_sets(full)) return words + ".";
  return words + std::format(
                     ", and a new image needs only {} of their {} sets, such as colour spaces, to "
                     "be computed.",
                     feature_sets(*compact), feature_sets(full));
}

}  // namespace chromatex
