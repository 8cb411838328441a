#include "api/job.hpp"

#include <algorithm>
#include <format>

#include "api/outputs.hpp"
#include "api/planning/forecast.hpp"
#include "api/planning/used_split.hpp"
#include "api/resume.hpp"
#include "api/study_results.hpp"
#include "api/study_table.hpp"
#include "api/workspace.hpp"
#include "core/text.hpp"
#include "extraction/thumbnailer.hpp"
#include "report/result_json.hpp"
#include "report/tables.hpp"

namespace chromatex {
namespace {

/// Writes the result files, beside the given `files`. Only rank 0 calls it.
RunSummary publish_results(const Context& context, const Options& options, const RowPlan& row_plan,
                           const CrossValidator& validator, StudyOutcome outcome,
                           TrainingRecord training, Files files, const Outputs& outputs) {
  const SplitPlan& plan = validator.data.plan;
  Evidence evidence;
  Thumbnailer thumbnailer(context, row_plan.preparation());
  evidence.name = [&](int row) { return row_plan.name(row); };
  if (!options.table) {
    evidence.picture = [&](int row, int side) {
      return thumbnailer(row_plan.input().dataset.root / row_plan.sample_at(row).path,
                         row_plan.named_area(row), side);
    };
    if (std::ranges::contains(options.features.families, "neutrosophic")) {
      evidence.segmentation = options.features.neutrosophic;
    }
  }
  Result result = study_result(row_plan, validator, outcome, evidence);
  result.data = data_name(options.data);
  result.arguments = {options.data.string()};
  result.arguments.append_range(options.arguments);
  result.options = resolved_texts(options.texts, validator.options);
  if (result.task == Task::retrieve) evidence.examples = example_queries(validator, outcome.model);
  files.merge(draw_report(result, evidence));
  files.merge(result_tables(result, evidence));
  if (result.task == Task::classify) training.validation = result.validation;
  Model model = saved_model(row_plan, validator, std::move(outcome.model));
  model.training = std::move(training);
  files["model.h5"] = encode_model(model);
  files["summary.txt"] = summary(result);
  files["result.json"] = to_json(result);
  outputs.publish(files, context.progress);
  return {plan.rows.size(), result.columns,
          result.test > 0 ? std::optional(result.scores.rate) : std::nullopt, result.validation,
          summary(result)};
}

RunSummary study_and_report(Workspace& space, const RowPlan& row_plan, const FeatureStore& store,
                            const CrossValidator& validator) {
  const Options& options = space.options;
  const Outputs outputs(options.out, "run");
  const auto key = [&] {
    return Fingerprint::of(study_key(options, row_plan, validator),
                           fs::absolute(options.data).string());
  };
  const auto work = [&](const StepRunner& runner) {
    StudyOutcome outcome = run_study(runner, validator, true);
    const Stage reporting("report");
    TrainingRecord training =
        training_record(space.comm, row_plan, validator, store, outcome.model);
    Files files = split_files(space.comm, row_plan, validator.data.plan);
    return space.comm.from_root([&] {
      return publish_results(space.context, options, row_plan, validator, std::move(outcome),
                             std::move(training), std::move(files), outputs);
    });
  };
  auto [summary, seconds_saving] =
      run_or_resume<RunSummary>(space.context,
                                {options.out / "checkpoint.h5", options.checkpoint_interval, key,
                                 [&] { return outputs.stamp(); }},
                                work);
  space.timing.saving += seconds_saving;
  summary.text += std::format("Report: {}\n", (options.out / "report.html").string());
  return summary;
}

/// Extraction, followed by a study if there is a `task`.
RunSummary run_stages(Workspace& space, std::optional<Task> task) {
  const Options& options = space.options;
  RowPlan row_plan = plan_rows(space.context, space.input, options.preparation);
  std::vector<ColumnPart> parts;
  std::vector<PlannedStudy> planned;
  space.comm.agree([&] { parts = space.parts(options.features, row_plan); });
  space.comm.on_root([&] { space.tell(census(row_plan, options.dry_run)); });
  space.comm.agree([&] {
    std::optional<StudySize> size;
    if (task) planned.push_back(space.plan_study(row_plan, options.study, parts, size));
  });
  const auto store = space.extract("features.h5", row_plan, parts, planned);
  if (options.dry_run) return {0, 0, {}, {}, space.comm.from_root([&] { return space.preview; })};
  if (!task) {
    const size_t rows = std::ranges::count(store->states(), RowState::done);
    return {rows,
            store->names().size(),
            {},
            {},
            std::format("{} rows of {} features are in {}\n", rows, store->names().size(),
                        (options.out / "features.h5").string())};
  }
  const Stage planning("design");
  const StudyOptions& study = planned[0].options;
  const SplitPlan plan = plan_kept_splits(space.comm, row_plan, *store, study, options.out, true);
  const std::vector<AlteredRow> wanted = altered_rows_for(row_plan, plan, study, true);
  const AlteredStore altered = extract_altered(space, "altered.h5", row_plan, parts, wanted);
  const StudyTable table(*store, parts, altered, wanted);
  return study_and_report(space, row_plan, *store, CrossValidator(table.study_data(plan), study));
}

RunSummary run_job(const Context& context, Options options, std::optional<Task> task) {
  options.study.task = task.value_or(Task::classify);
  RunSummary summary;
  Workspace::open(context, options, std::nullopt, options.preparation.needs_depth(),
                  [&](Workspace& space) { summary = run_stages(space, task); });
  return summary;
}

}  // namespace

RunSummary extract(const Context& context, const Options& options) {
  return run_job(context, options, std::nullopt);
}

RunSummary classify(const Context& context, const Options& options) {
  return run_job(context, options, Task::classify);
}

RunSummary retrieve(const Context& context, const Options& options) {
  return run_job(context, options, Task::retrieve);
}

}  // namespace chromatex
