#include "api/lookup/evaluate.hpp"

#include <format>
#include <ranges>
#include <set>

#include "api/lookup/matches.hpp"
#include "api/output_folder.hpp"
#include "api/outputs.hpp"
#include "api/planning/kept_split.hpp"
#include "api/planning/row_facts.hpp"
#include "api/study_results.hpp"
#include "report/result_json.hpp"
#include "report/tables.hpp"

namespace chromatex {
namespace {

/// Refuses what would stop the evaluation, before any feature is computed.
void check_cohort(const Matches& matches, const EvaluateOptions& options) {
  const RowPlan& row_plan = matches.row_plan();
  if (!row_plan.input().labelled()) {
    refuse(
        "{} has no labels: use a folder for each class, or a manifest with a label column. "
        "`predict` classifies images without labels",
        options.inputs[0]);
  }
  if (const std::string& problem = row_plan.input().dataset.label_problem; !problem.empty())
    refuse("{}", problem);
  if (!options.skip_bad || row_plan.rows() == 0) row_plan.refuse_bad(bad_image_advice);
  std::vector<RowFacts> facts = expected_row_facts(row_plan);
  for (RowFacts& row : facts) row.side = Side::test;
  check_positive_class(options.positive, plan_cohort(facts, matches.model().classes).classes);
}

/// Whether the model's hashes are of the same kind as those of these rows.
bool has_hashes(const Matches& matches) {
  return !matches.model().training.hashes.empty() &&
         matches.model().from_table == !matches.row_plan().input().table.empty();
}

bool has_seen(const Model& model, uint64_t hash) {
  return std::ranges::binary_search(model.training.hashes, hash);
}

/// The facts of the matched rows. Those that the model has seen are on the training side.
std::vector<RowFacts> cohort_facts(const Matches& matches) {
  const Model& model = matches.model();
  const RowPlan& row_plan = matches.row_plan();
  const auto place = [](const fs::path& path) { return fs::absolute(path).lexically_normal(); };
  // A model without hashes can still tell the files that it indexed, while they stay in place.
  std::set<fs::path> indexed;
  if (!has_hashes(matches) && !model.from_table) {
    for (const std::string& path : model.paths) indexed.insert(place(fs::path(model.root) / path));
  }
  std::vector<RowFacts> facts = expected_row_facts(row_plan);
  std::vector<std::vector<uint8_t>> signatures(row_plan.input().dataset.samples.size());
  for (const auto [k, row] : std::views::enumerate(facts)) {
    RowMatch found = matches[k];
    row.used &= found.state == RowState::done;
    if (row.used) signatures[row.sample] = std::move(found.signature);
    row.picture = found.pixel_hash.picture;
    const uint64_t image = found.pixel_hash.region;
    row.content = content_of_row(row_plan, k, image);
    const bool seen =
        has_hashes(matches)
            ? has_seen(model, image) || has_seen(model, hash_of_tile(row_plan, k, image))
            : indexed.contains(place(row_plan.input().dataset.root / row.path));
    row.side = seen ? Side::train : Side::test;
  }
  if (std::ranges::none_of(facts, &RowFacts::used)) row_plan.refuse_bad("No image is left");
  const bool is_table = !row_plan.input().table.empty();
  if (is_table && !has_hashes(matches)) {
    // The model's few columns may be equal in rows that are no copies.
    for (const auto [k, row] : std::views::enumerate(facts)) row.picture = row.content = k;
  }
  if (is_table) return facts;
  const Indices sets =
      number_copy_sets(facts, [&](int row) { return signatures[facts[row].sample]; });
  for (const auto& [row, set] : std::views::zip(facts, sets)) row.copy_set = set;
  return facts;
}

/// The test rows' predictions. The model's indexed rows are numbered after the cohort's.
std::vector<Prediction> cohort_predictions(const Matches& matches, const SplitPlan& plan,
                                           const Indices& class_of) {
  std::vector<Prediction> predictions;
  for (int row : plan.splits[0].test) {
    const Match match = matches[row].match;
    std::vector<float> probabilities(plan.classes.size());
    for (const auto& [label, probability] : std::views::zip(class_of, match.probabilities))
      probabilities[label] = probability;
    const auto [distance, nearest] = match.neighbours[0];
    predictions.push_back({row, class_of[match.predicted],
                           static_cast<int>(plan.labels.size()) + nearest, distance,
                           match.unfamiliar, std::move(probabilities)});
  }
  return predictions;
}

Scores cohort_scores(const Matches& matches, const SplitPlan& plan, const Indices& class_of,
                     std::span<const Prediction> predictions, const EvaluateOptions& options) {
  const Model& model = matches.model();
  // The training rows are known only by their classes. They are numbered after the cohort's rows.
  Indices labels = plan.labels;
  for (const auto& [label, rows] : std::views::zip(class_of, model.training.class_rows))
    labels.insert(labels.end(), rows, label);
  const auto train =
      std::views::iota(int(plan.labels.size()), int(labels.size())) | std::ranges::to<Indices>();
  const Indices images = images_of_tiles(matches.row_plan());
  return score_predictions(
      {plan.classes, labels, plan.groups, images, train, options.positive, options.seed},
      predictions);
}

Result cohort_result(const Matches& matches, const EvaluateOptions& options, Evidence& evidence) {
  const Model& model = matches.model();
  const RowPlan& row_plan = matches.row_plan();
  if (!options.skip_bad) row_plan.refuse_bad(bad_image_advice);
  const std::vector<RowFacts> facts = cohort_facts(matches);
  SplitPlan plan = plan_cohort(facts, model.classes);
  add_data_warnings(plan, row_plan, facts);
  if (!has_hashes(matches)) {
    plan.warnings.emplace_back(row_plan.input().table.empty()
                                   ? "The model has no record of its training pixels, so it can "
                                     "tell its training images only by their paths."
                                   : "The model cannot tell whether it was trained on some of "
                                     "these rows. If it was, the rate is optimistic.");
  }
  if (std::ranges::any_of(plan.splits[0].test, [&](int row) {
        return has_seen(model, mark_of_annotated(matches[row].pixel_hash.region));
      })) {
    plan.warnings.emplace_back(
        "The model was trained on other tiles of these images. So the rate holds for new regions "
        "of them, and not for new images.");
  }
  Indices class_of;  // for each class of the model
  for (const std::string& name : model.classes) {
    class_of.push_back(
        static_cast<int>(std::ranges::lower_bound(plan.classes, name) - plan.classes.begin()));
  }
  evidence.predictions = cohort_predictions(matches, plan, class_of);

  Result result = result_of_plan(row_plan, plan);
  result.data = data_name(options.inputs[0]);
  result.model = data_name(options.model);
  result.options = options.texts;
  result.arguments = {options.model.string(), options.inputs[0]};
  result.arguments.append_range(options.arguments);
  result.rows = result.test;
  result.train = std::ranges::fold_left(model.training.class_rows, size_t{0}, std::plus());
  result.columns = model.columns.size();
  result.validation = model.training.validation;
  result.scores = cohort_scores(matches, plan, class_of, evidence.predictions, options);
  RunResult& run = result.runs.emplace_back();
  run.search = "none";
  run.scores = result.scores;
  run.validation = result.validation;
  run.features = names_of(model.columns);
  run.columns = model.columns;
  run.model = {model.metric, model.predictor.model->landmarks().size()};
  run.neighbours = model.predictor.voters;
  return result;
}

RunSummary score_cohort(const Context& context, const EvaluateOptions& options) {
  Matches matches(context, options, [&](const Model& model) {
    if (model.classes.empty())
      refuse("{} was built without labels, so it cannot be scored", options.model.string());
  });
  context.comm.on_root([&] { check_cohort(matches, options); });
  matches.search({.depth = static_cast<size_t>(matches.model().predictor.voters),
                  .signatures = matches.row_plan().input().table.empty(),
                  .progress_folder =
                      matches.row_plan().input().table.empty() ? options.out / ".progress" : ""});
  return context.comm.from_root([&] {
    Evidence evidence = matches.evidence();
    const Result result = cohort_result(matches, options, evidence);
    Files files = draw_report(result, evidence);
    files.merge(result_tables(result, evidence));
    files["summary.txt"] = summary(result);
    files["result.json"] = to_json(result);
    Outputs(options.out, "evaluation").publish(files, context.progress);
    matches.discard_progress();
    return RunSummary{result.test, result.columns, result.scores.rate, result.validation,
                      std::format("{}Report: {}\n", files["summary.txt"],
                                  (options.out / "report.html").string())};
  });
}

}  // namespace

RunSummary evaluate(const Context& context, EvaluateOptions options) {
  const ContextScope scope(context);
  options.labelled = true;
  context.comm.on_root([&] {
    if (options.inputs.size() != 1) refuse("give one data set to evaluate on");
    if (!fs::exists(options.inputs[0])) refuse("{} does not exist", options.inputs[0]);
    refuse_data_among_outputs(options.inputs[0], options.out);
    if (fs::exists(options.out / "features.h5") || Outputs(options.out, "run").exist() ||
        Outputs(options.out, "sweep").exist()) {
      refuse("{} holds another command's results, which this would replace; choose another --out",
             options.out.string());
    }
  });
  const OutputFolder folder(context, options.out, std::nullopt);
  RunSummary summarised;
  record_outcome(context.progress, [&] { summarised = score_cohort(context, options); });
  return summarised;
}

}  // namespace chromatex
