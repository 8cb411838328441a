#include "pipeline/job.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "pipeline/forecast.hpp"
#include "pipeline/once.hpp"
#include "pipeline/outputs.hpp"
#include "pipeline/study.hpp"
#include "pipeline/thumbnailer.hpp"
#include "pipeline/workspace.hpp"
#include "report/result_json.hpp"
#include "report/tables.hpp"

namespace chromatex {
namespace {

/// The sides of a split that the program made, as a manifest.
std::string split_table(const Inventory& inventory, const Design& design) {
  std::string csv = "path,label,split,group\n";
  const Indices& test = design.trials[0].test;
  for (int row : design.rows) {
    const RowName name = inventory.name(row);
    csv +=
        fmt::format("{},{},{},{}\n", csv_cell(row_path(name)), csv_cell(name.label),
                    std::ranges::binary_search(test, row) ? "test" : "train", design.groups[row]);
  }
  return csv;
}

Files findings(const Options& options, const Inventory& inventory, const Examiner& examiner,
               const Study& study) {
  const Design& design = examiner.design();
  Evidence evidence;
  Thumbnailer thumbnailer(inventory.preparation());
  evidence.name = [&](int row) { return inventory.name(row); };
  if (!options.table) {
    evidence.picture = [&](int row, int side) {
      return thumbnailer(inventory.input().dataset.root / inventory.sample_at(row).path,
                         inventory.area(row), side);
    };
    if (std::ranges::count(options.features.families, Family::neutrosophic) > 0) {
      evidence.segmentation = options.features.neutrosophic;
    }
  }
  Result result = study.result(evidence);
  result.data = data_name(options);
  result.options = settled_texts(options.texts, examiner.options());
  std::string model = encode_model(study.model(evidence));
  Files files = draw_report(result, evidence);
  files.merge(result_tables(result, evidence));
  if (design.split == "made") files["split.csv"] = split_table(inventory, design);
  files["model.h5"] = std::move(model);
  files["summary.txt"] = summary(result);
  files["result.json"] = to_json(result);
  return files;
}

void study_and_report(Workspace& space, const Inventory& inventory, const Examiner& examiner) {
  const Options& options = space.options;
  const Outputs outputs(options.out, "run");
  const auto key = [&] {
    return Fingerprint::of(study_key(options, inventory, examiner),
                           fs::absolute(options.data).string());
  };
  const auto work = [&](const StepRunner& runner) {
    const Study study(runner, inventory, examiner, true);
    const Stage reporting("report");
    space.team.on_leader([&] { outputs.publish(findings(options, inventory, examiner, study)); });
    return Record{};
  };
  const Record record = run_once(space.team, space.monitor,
                                 {options.out / "checkpoint.h5", options.checkpoint_interval, key,
                                  [&] { return outputs.stamp(); }, work});
  space.timing.saving += record.at("saving")[0];
  space.team.on_leader([&] { outputs.print_summary(); });
}

void run(Workspace& space, bool studies) {
  const Options& options = space.options;
  std::optional<Inventory> inventory;
  std::vector<ColumnPart> parts;
  std::vector<PlannedStudy> planned;
  space.team.agree([&] {
    inventory.emplace(space.input, options.preparation);
    parts = space.parts(options.features);
  });
  space.team.on_leader([&] { space.tell(census(*inventory, options.dry_run)); });
  space.team.agree([&] {
    if (studies) planned.push_back(space.plan_study(*inventory, options.study, parts, true));
  });
  const auto store = space.extract("features.h5", *inventory, parts, planned);
  if (options.dry_run) return;
  if (!studies) {
    if (!space.team.leads()) return;
    fmt::print("{} rows of {} features are in {}\n",
               std::ranges::count(store->states(), RowState::done), store->names().size(),
               (options.out / "features.h5").string());
    return;
  }
  const Stage designing("design");
  const StudyOptions& study = planned[0].options;
  const Design design = draw_kept_design(space.team, *inventory, *store, study, options.out, true);
  const StudyTable table(*store, parts);
  study_and_report(space, *inventory, Examiner(table, design, study));
}

}  // namespace

void run_extraction(const Team& team, const Options& options) {
  Workspace::open(team, options, std::nullopt, options.preparation.bit_depth == 0,
                  [](Workspace& space) { run(space, false); });
}

void run_study(const Team& team, const Options& options) {
  Workspace::open(team, options, std::nullopt, options.preparation.bit_depth == 0,
                  [](Workspace& space) { run(space, true); });
}

}  // namespace chromatex
