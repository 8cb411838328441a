#include "api/job.hpp"

#include <algorithm>
#include <format>
#include <print>

#include "api/forecast.hpp"
#include "api/outputs.hpp"
#include "api/resume.hpp"
#include "api/study.hpp"
#include "api/workspace.hpp"
#include "core/text.hpp"
#include "extraction/thumbnailer.hpp"
#include "report/result_json.hpp"
#include "report/tables.hpp"

namespace chromatex {
namespace {

/// The sides of a split that the program made, as a manifest.
std::string split_table(const RowPlan& row_plan, const SplitPlan& design) {
  std::string csv = "path,label,split,group\n";
  const Indices& test = design.splits[0].test;
  for (int row : design.rows) {
    const RowName name = row_plan.name(row);
    csv +=
        std::format("{},{},{},{}\n", csv_cell(row_path(name)), csv_cell(name.label),
                    std::ranges::binary_search(test, row) ? "test" : "train", design.groups[row]);
  }
  return csv;
}

Files findings(const Context& context, const Options& options, const RowPlan& row_plan,
               const CrossValidator& validator, const Study& study) {
  const SplitPlan& design = validator.design();
  Evidence evidence;
  Thumbnailer thumbnailer(context, row_plan.preparation());
  evidence.name = [&](int row) { return row_plan.name(row); };
  if (!options.table) {
    evidence.picture = [&](int row, int side) {
      return thumbnailer(row_plan.input().dataset.root / row_plan.sample_at(row).path,
                         row_plan.area(row), side);
    };
    if (std::ranges::contains(options.features.families, "neutrosophic")) {
      evidence.segmentation = options.features.neutrosophic;
    }
  }
  Result result = study.result(evidence);
  result.data = data_name(options);
  result.options = settled_texts(options.texts, validator.options());
  std::string model = encode_model(study.model(evidence));
  Files files = draw_report(result, evidence);
  files.merge(result_tables(result, evidence));
  if (design.kind == SplitKind::made) files["split.csv"] = split_table(row_plan, design);
  files["model.h5"] = std::move(model);
  files["summary.txt"] = summary(result);
  files["result.json"] = to_json(result);
  return files;
}

void study_and_report(Workspace& space, const RowPlan& row_plan, const CrossValidator& validator) {
  const Options& options = space.options;
  const Outputs outputs(options.out, "run");
  const auto key = [&] {
    return Fingerprint::of(study_key(options, row_plan, validator),
                           fs::absolute(options.data).string());
  };
  const auto work = [&](const StepRunner& runner) {
    const Study study(runner, row_plan, validator, true);
    const Stage reporting("report");
    space.comm.on_root([&] {
      outputs.publish(findings(space.context, options, row_plan, validator, study), space.progress);
    });
    return Record{};
  };
  const Record record = run_or_resume(space.comm, space.progress,
                                      {options.out / "checkpoint.h5", options.checkpoint_interval,
                                       key, [&] { return outputs.stamp(); }, work});
  space.timing.saving += record.at("saving")[0];
  space.comm.on_root([&] { outputs.print_summary(); });
}

void run(Workspace& space, bool studies) {
  const Options& options = space.options;
  RowPlan row_plan = plan_rows(space.context, space.input, options.preparation);
  std::vector<ColumnPart> parts;
  std::vector<PlannedStudy> planned;
  space.comm.agree([&] { parts = space.parts(options.features); });
  space.comm.on_root([&] { space.tell(census(row_plan, options.dry_run)); });
  space.comm.agree([&] {
    if (studies) planned.push_back(space.plan_study(row_plan, options.study, parts, true));
  });
  const auto store = space.extract("features.h5", row_plan, parts, planned);
  if (options.dry_run) return;
  if (!studies) {
    if (!space.comm.is_root()) return;
    std::print("{} rows of {} features are in {}\n",
               std::ranges::count(store->states(), RowState::done), store->names().size(),
               (options.out / "features.h5").string());
    return;
  }
  const Stage designing("design");
  const StudyOptions& study = planned[0].options;
  const SplitPlan design = plan_kept_splits(space.comm, row_plan, *store, study, options.out, true);
  const StudyTable table(*store, parts);
  study_and_report(space, row_plan, CrossValidator(table, design, study));
}

}  // namespace

void run_extraction(const Context& context, const Options& options) {
  Workspace::open(context, options, std::nullopt, options.preparation.bit_depth == 0,
                  [](Workspace& space) { run(space, false); });
}

void run_study(const Context& context, const Options& options) {
  Workspace::open(context, options, std::nullopt, options.preparation.bit_depth == 0,
                  [](Workspace& space) { run(space, true); });
}

}  // namespace chromatex
