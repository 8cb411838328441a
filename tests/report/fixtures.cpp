#include "report/fixtures.hpp"

#include <algorithm>
#include <format>

#include "features/registry.hpp"

namespace chromatex {
namespace {

Image striped_picture(int row, int side) {
  Image image(std::min(side, 160), std::min(side, 160) * 3 / 4);
  for (size_t i = 0; i < image.rgb.size(); ++i) image.rgb[i] = i / 24 * 9 + i % 3 * 40 * row;
  return image;
}

FakeRun fake_data(const std::vector<std::string>& classes, size_t per_class) {
  FakeRun fake;
  Result& result = fake.result;
  result.options = {{"levels", "16"}, {"seed", "1"}};
  result.split = "made";
  result.validation_folds = 5;
  result.train = result.test = result.test_groups = classes.size() * per_class;
  result.columns = 100;
  result.classes = classes;
  result.rows = 2 * result.train;
  fake.evidence.name = [classes](int row) {
    const std::string& label = classes[row % classes.size()];
    return RowName{std::format("{}/{}.png", label, row), label, {}};
  };
  fake.evidence.picture = striped_picture;
  return fake;
}

/// Calls `score` with the rows of a fake run, in which each row is its own group.
Scores with_rows(const Result& result, const std::function<Scores(const LabelledRows&)>& score) {
  const Indices groups = first_indices(result.rows), train = first_indices(result.train);
  Indices labels;
  for (int row : groups) labels.push_back(row % int(result.classes.size()));
  return score({result.classes, labels, groups, {}, train});
}

RunResult fake_search(const char* search, const Scores& scores, std::vector<std::string> features) {
  RunResult run;
  run.search = search;
  run.scores = scores;
  run.model.metric = "lda";
  run.validation = 0.75;
  run.columns = find_columns(features);
  run.features = std::move(features);
  return run;
}

}  // namespace

std::vector<std::string> numbered_classes(size_t count) {
  std::vector<std::string> names(count);
  for (size_t i = 0; i < count; ++i) names[i] = std::format("class {}", i);
  return names;
}

FakeRun fake_classification(const std::vector<std::string>& classes, int tests_per_class,
                            int wrong_every) {
  FakeRun fake = fake_data(classes, tests_per_class);
  Scores& scores = fake.result.scores;
  const int count = int(classes.size()), tests = count * tests_per_class;
  for (int i = 0; i < tests; ++i) {
    const int actual = i % count;
    const bool wrong = (i + 1) % wrong_every == 0;
    const int predicted =
        wrong ? (actual + 1 + int(i * 2654435761U % (count - 1))) % count : actual;
    std::vector<float> probabilities(count <= 200 ? count : 0, 0.25F / (count - 1));
    if (!probabilities.empty()) probabilities[predicted] = 0.75;
    fake.evidence.predictions.push_back(
        {tests + i, predicted, predicted, 0.5F, false, probabilities});
  }
  scores = with_rows(fake.result, [&](const LabelledRows& rows) {
    return score_predictions(rows, fake.evidence.predictions);
  });
  RunResult sfs =
      fake_search("sfs", scores, {"haralick/lab/n16/d1/c1c2/contrast", "lbp/i1/r2/b58"});
  sfs.path = {{1, 2, {sfs.features[0]}, 0.5, {}},
              {2, 3, sfs.features, 0.75, {}},
              {3, 4, {"a", "b", "c"}, 0.625, {}}};
  sfs.frequency = {{sfs.features[1], 1}, {sfs.features[0], 0.4}};
  fake.result.runs = {sfs, fake_search("none", scores, std::vector<std::string>(100))};
  fake.result.runs[1].validation = 0.875;
  fake.result.chosen = 1;
  return fake;
}

FakeRun fake_retrieval(const std::vector<std::string>& classes) {
  FakeRun fake = fake_data(classes, 4);
  Result& result = fake.result;
  result.task = Task::retrieve;
  result.top = 4;
  std::vector<QueryResult> queries;
  for (int k : first_indices(result.test))
    queries.push_back({int(result.train) + k, 0.75, 0.25, 0.6});
  result.scores = with_rows(
      result, [&](const LabelledRows& rows) { return score_queries(rows, queries, 4, {}); });
  for (int i = 0; i <= 10; ++i) result.scores.precision_at_recall[i] = 1 - i / 16.0;
  result.runs = {fake_search("aco", result.scores, {"ns/dcd/s2/k5/share"})};
  result.runs[0].progress = {0.5, 0.625, 0.625};
  const int count = int(classes.size());
  for (int c = 0; c < count; ++c) {
    fake.evidence.examples.push_back(
        {4 * count + c, {{0.1F, c}, {0.2F, count + c}, {0.3F, 2 * count + c}, {0.4F, c + 1}}});
  }
  fake.evidence.segmentation = NeutrosophicOptions{.size = 32};
  return fake;
}

SweepResult fake_sweep(const decltype(SweepResult::varied)& varied) {
  SweepResult sweep;
  sweep.varied = varied;
  size_t count = 1;
  for (const auto& option : varied) count *= option.second.size();
  for (size_t rank = 0; rank < count; ++rank) {
    const double fall = 0.4 * rank / count;
    SweepCell cell{{}, 0.9 - fall, 0.5 + fall, Interval{0.4, 0.95}, "sfs", 10, 78, "cells/a"};
    size_t rest = rank;
    for (const auto& [name, values] : varied) {
      cell.values.push_back(values[rest % values.size()]);
      rest /= values.size();
    }
    sweep.cells.push_back(cell);
  }
  return sweep;
}

std::map<std::string, Files> pages_full_of(const std::string& text) {
  const auto fill = [&](auto& result) {
    result.options.emplace_back("keep", text);
    result.data = text;
    result.warnings = {text};
    result.skipped = {{text, text}};
  };
  FakeRun classified = fake_classification({text, "plain", "other"}, 6, 4);
  fill(classified.result);
  classified.result.named_groups = true;
  classified.result.group_names.assign(classified.result.rows, text);
  classified.result.robustness = {{"unchanged", 0.75}, {"blurred", 0.5}};
  classified.result.runs[0].features[0] = text;
  classified.result.scores.votes = {{18, 0, 0.5, 2}, {19, 0, 1, 2}};
  FakeRun retrieved = fake_retrieval({text, "plain"});
  fill(retrieved.result);
  SweepResult sweep = fake_sweep({{"spaces", {text, "lab"}}, {"keep", {"8", text}}});
  fill(sweep);
  return {{"classify", draw_report(classified.result, classified.evidence)},
          {"retrieve", draw_report(retrieved.result, retrieved.evidence)},
          {"sweep", draw_report(sweep)},
          {"bars", draw_report(fake_sweep({{"keep", {text, "8"}}}))},
          {"query", {{"report.html", draw_contact_sheet(retrieved.evidence)}}}};
}

size_t occurrences(std::string_view text, std::string_view part) {
  size_t count = 0;
  for (size_t at = text.find(part); at != text.npos; at = text.find(part, at + 1)) ++count;
  return count;
}

}  // namespace chromatex
