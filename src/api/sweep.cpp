#include "api/sweep.hpp"

#include <algorithm>
#include <deque>
#include <format>
#include <set>

#include "api/outputs.hpp"
#include "api/resume.hpp"
#include "api/study_results.hpp"
#include "api/study_table.hpp"
#include "core/limits.hpp"
#include "parallel/distribute.hpp"
#include "parallel/threads.hpp"
#include "report/result_json.hpp"
#include "report/tables.hpp"

namespace chromatex {
namespace {

// A cell with more table values than this runs on all ranks together.
constexpr size_t small_cell_values = 32'000'000;

/// The cells that cut images alike, and so share rows and one store.
struct Shelf {
  Preparation preparation;
  RowPlan row_plan;
  std::vector<ColumnPart> parts;
  std::set<Fingerprint> part_keys;
  size_t columns = 0;
  std::vector<PlannedStudy> studies;
  std::unique_ptr<FeatureStore> store;
};

struct CellPlan {
  const Sweep::Cell* cell = nullptr;
  Shelf* shelf = nullptr;
  PlannedStudy study;
  Fingerprint design_key;
  std::string folder;

  size_t values() const { return shelf->row_plan.rows() * study.columns; }
};

Record summary_record(const Result& result) {
  const RunResult& run = result.runs[result.chosen];
  std::vector<double> rates{result.scores.rate};
  if (const auto& ends = result.scores.interval) rates.insert(rates.end(), {ends->low, ends->high});
  return {
      {"rates", rates},
      {"validation", result.validation ? std::vector{*result.validation} : std::vector<double>()},
      {"chosen", to_field(run.search)},
      {"size", {static_cast<double>(run.features.size())}}};
}

SweepCell table_row(const CellPlan& plan, const Record& record) {
  const auto chosen = from_field<char>(record, "chosen");
  const std::vector<double>& rates = record.at("rates");
  const std::vector<double>& validation = record.at("validation");
  return {plan.cell->values,
          validation.empty() ? std::nullopt : std::optional(validation[0]),
          rates.at(0),
          rates.size() == 3 ? std::optional(Interval{rates[1], rates[2]}) : std::nullopt,
          {chosen.begin(), chosen.end()},
          static_cast<size_t>(record.at("size").at(0)),
          plan.study.columns,
          plan.folder};
}

class Sweeper {
 public:
  Sweeper(Workspace& space, const Sweep& sweep) : space_(space), sweep_(sweep) {}

  void run() {
    const Communicator& comm = space_.comm;
    for (const Sweep::Cell& cell : sweep_.cells) {
      const Preparation& preparation = cell.options.preparation;
      if (std::ranges::contains(shelves_, preparation, &Shelf::preparation)) continue;
      shelves_.push_back(
          {preparation, plan_rows(space_.context, space_.input, preparation), {}, {}, 0, {}, {}});
    }
    comm.agree([&] {
      for (const Sweep::Cell& cell : sweep_.cells) plan(cell);
    });
    comm.on_root([&] {
      space_.tell(std::format("{} cells on {}", plans_.size(),
                              census(shelves_[0].row_plan, space_.options.dry_run)));
    });
    for (size_t k = 0; k < shelves_.size(); ++k) {
      Shelf& shelf = shelves_[k];
      const std::string name = k == 0 ? "features.h5" : std::format("features-{}.h5", k + 1);
      shelf.store = space_.extract(name, shelf.row_plan, shelf.parts, shelf.studies);
    }
    if (space_.options.dry_run) return;
    const Stage designing("design");
    for (const CellPlan& plan : plans_) {
      if (designs_.contains(plan.design_key)) continue;
      designs_[plan.design_key] =
          plan_kept_splits(comm, plan.shelf->row_plan, *plan.shelf->store, plan.study.options,
                           space_.options.out, space_.writable(), true);
      comm.agree([&] {
        if (designs_[plan.design_key].splits.back().fold_count > 0) return;
        refuse(
            "a sweep ranks cells by validation, and most classes have only one training group; add "
            "images, or use --ignore-groups");
      });
    }
    if (sweep_.extract_only) return;
    const std::vector<Record> records = run_cells();
    if (sweep_.shard) return;
    const Stage reporting("report");
    comm.on_root([&] { report(records); });
  }

 private:
  void plan(const Sweep::Cell& cell) {
    const Options& options = cell.options;
    if (!space_.input.labelled()) refuse("a sweep ranks cells by their scores, which needs labels");
    auto shelf = std::ranges::find(shelves_, options.preparation, &Shelf::preparation);
    const std::vector<ColumnPart> parts = space_.parts(options.features);
    for (const ColumnPart& part : parts) {
      if (!shelf->part_keys.insert(key_of(part)).second) continue;
      shelf->parts.push_back(part);
      shelf->columns += part.columns.size();
    }
    if (shelf->columns > limits::columns) {
      refuse("the cells need more than the limit of {} features in all; vary less",
             limits::columns);
    }
    const StudyOptions& study = options.study;
    const Fingerprint design_key = Fingerprint::of(
        shelf - shelves_.begin(), study.task, study.protocol, study.folds, study.ignore_groups,
        study.selection.seed, study.selection.top, study.expand, study.exclude);
    shelf->studies.push_back(
        space_.plan_study(shelf->row_plan, study, parts, checked_.insert(design_key).second));
    Fingerprint name = Fingerprint::of(cell.values);
    for (const auto& [option, values] : sweep_.varied) name.append(option);
    plans_.push_back(
        {&cell, &*shelf, shelf->studies.back(), design_key, "cells/" + name.hex().substr(0, 12)});
  }

  /// The cell's summary.
  Record run_cell(const Communicator& comm, const CellPlan& plan) const {
    const Options& options = plan.cell->options;
    const RowPlan& row_plan = plan.shelf->row_plan;
    const fs::path folder = options.out / plan.folder;
    const StudyTable table(*plan.shelf->store, space_.parts(options.features));
    const CrossValidator validator(table.study_data(designs_.at(plan.design_key)),
                                   plan.study.options);
    const auto work = [&](const StepRunner& runner) {
      const StudyOutcome outcome = run_study(runner, validator, false);
      return comm.from_root([&] {
        Evidence evidence;
        Result result = study_result(row_plan, validator, outcome, evidence);
        result.options = resolved_texts(options.texts, plan.study.options);
        write_file(folder / "result.json", to_json(result));
        return summary_record(result);
      });
    };
    Progress silent;
    return run_or_resume({comm, silent, space_.context.memory},
                         {folder / "checkpoint.h5", options.checkpoint_interval,
                          [&] { return study_key(options, row_plan, validator); },
                          [&] { return stamp_of(folder, {"result.json"}); }, work});
  }

  std::vector<Record> run_cells() {
    const Stage sweeping("cells");
    const Communicator& comm = space_.comm;
    Indices cells = first_indices(plans_.size());
    std::stable_sort(cells.begin(), cells.end(),
                     [&](int a, int b) { return plans_[a].values() > plans_[b].values(); });
    Indices large;
    Indices small;
    const Shard shard = sweep_.shard.value_or(Shard{});
    for (size_t k = shard.index; k < cells.size(); k += shard.count) {
      (plans_[cells[k]].values() > small_cell_values ? large : small).push_back(cells[k]);
    }
    std::vector<Record> records(plans_.size());
    space_.progress.begin("sweeping", static_cast<double>(large.size() + small.size()), "cells");
    for (int cell : large) {
      records[cell] = run_cell(comm, plans_[cell]);
      space_.progress.advance(1);
    }
    const size_t lanes = small.empty() ? 1 : 4 * small_cell_values / plans_[small[0]].values();
    distribute(comm, {small.size(), static_cast<int>(lanes),
                      [&](size_t task, const Emit& emit) {
                        emit(pack(run_cell(Communicator::solo(), plans_[small[task]])));
                      },
                      [&](size_t task, std::string_view bytes) {
                        records[small[task]] = unpack<Record>(bytes);
                        space_.progress.advance(1);
                      }});
    space_.progress.end();
    for (const Record& record : records) {
      if (!record.empty())
        space_.timing.saving += record.at("saving")[0] / (comm.size() * thread_count());
    }
    return records;
  }

  void report(const std::vector<Record>& records) const {
    const Options& first = space_.options;
    SweepResult result{data_name(first),
                       first.study.task,
                       first.study.protocol,
                       first.study.selection.top,
                       resolved_texts(first.texts, plans_[0].study.options),
                       sweep_.varied,
                       {},
                       {},
                       {}};
    for (size_t k = 0; k < plans_.size(); ++k) {
      result.cells.push_back(table_row(plans_[k], records[k]));
      if (plans_[k].study.options.selection.top != result.top) result.top = 0;
      const OptionTexts own =
          resolved_texts(plans_[k].cell->options.texts, plans_[k].study.options);
      std::erase_if(result.options,
                    [&](const auto& text) { return std::ranges::count(own, text) == 0; });
      for (const std::string& warning : designs_.at(plans_[k].design_key).warnings) {
        if (std::ranges::count(result.warnings, warning) == 0) result.warnings.push_back(warning);
      }
    }
    std::map<std::string, std::string> skipped;
    for (const Shelf& shelf : shelves_) {
      for (const auto& [path, cause] : shelf.row_plan.bad_images()) skipped.emplace(path, cause);
    }
    for (const auto& [path, cause] : skipped) result.skipped.push_back({path, cause});
    result.ranked_on_test_rows = std::ranges::any_of(designs_, [](const auto& entry) {
      return entry.second.kind == SplitKind::folds || entry.second.kind == SplitKind::all;
    });
    if (result.ranked_on_test_rows) {
      result.warnings.emplace_back(
          "Every row is both a training and a test row here, so the rows that rank the "
          "cells also score them, and the best cell's rate is optimistic.");
    }
    std::stable_sort(
        result.cells.begin(), result.cells.end(),
        [](const SweepCell& a, const SweepCell& b) { return a.validation > b.validation; });
    Files files = draw_report(result);
    files["sweep.csv"] = sweep_table(result);
    files["summary.txt"] = summary(result);
    files["result.json"] = to_json(result);
    const Outputs outputs(first.out, "sweep");
    outputs.publish(files, space_.progress);
    outputs.print_summary();
  }

  Workspace& space_;
  const Sweep& sweep_;
  std::deque<Shelf> shelves_;
  std::vector<CellPlan> plans_;
  std::set<Fingerprint> checked_;
  std::map<Fingerprint, SplitPlan> designs_;
};

}  // namespace

void run_sweep(const Context& context, const Sweep& sweep) {
  const bool depth_matters = std::ranges::any_of(
      sweep.cells, [](const Sweep::Cell& cell) { return cell.options.preparation.bit_depth == 0; });
  // The cells share a store, so a table is read with the patterns that all of them have.
  Options shared = sweep.cells[0].options;
  for (const Sweep::Cell& cell : sweep.cells) {
    if (cell.options.study.force != shared.study.force) shared.study.force.clear();
    if (cell.options.study.exclude != shared.study.exclude) shared.study.exclude.clear();
  }
  Workspace::open(context, shared, sweep.shard, depth_matters,
                  [&](Workspace& space) { Sweeper(space, sweep).run(); });
}

}  // namespace chromatex
