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
#include "report/result_json.hpp"
#include "report/tables.hpp"

namespace chromatex {
namespace {

// A cell with more table values than this takes long enough to be worth all ranks.
constexpr size_t small_cell_values = 32'000'000;

/// The cells that prepare images alike, and so share their rows and one store.
struct SharedStore {
  Preparation preparation;
  RowPlan row_plan;
  std::vector<ColumnPart> parts = {};
  std::set<Fingerprint> part_keys = {};
  size_t columns = 0;
  std::vector<PlannedStudy> studies = {};
  std::unique_ptr<FeatureStore> store = nullptr;
  AlteredStore altered = {};
};

struct CellPlan {
  const SweepOptions::Cell* cell = nullptr;
  SharedStore* shared = nullptr;
  PlannedStudy study;
  Fingerprint split_key;  // Cells with equal keys have the same splits.
  std::string folder;

  size_t values() const { return shared->row_plan.rows() * study.columns; }
  /// The memory in which the cell runs at full speed on one rank.
  size_t bytes() const {
    const FitOptions options{.settings = {{0, study.family_weights[0]}},
                             .landmarks = size_t(study.options.landmarks)};
    const FitCost fit =
        find_estimator(study.options.metric).cost(shared->row_plan.rows(), study.columns, options);
    return 8 * values() + static_cast<size_t>(fit.bytes);
  }
};

/// What the sweep's table needs of a cell's result.
struct CellScore {
  std::optional<double> validation;
  double rate = 0;
  std::optional<Interval> interval;
  std::string chosen;
  size_t size = 0;

  static auto fields(auto& self) {
    return std::tie(self.validation, self.rate, self.interval, self.chosen, self.size);
  }
};

class Sweeper {
 public:
  Sweeper(Workspace& space, const SweepOptions& sweep) : space_(space), sweep_(sweep) {}

  SweepSummary run() {
    const Communicator& comm = space_.comm;
    for (const SweepOptions::Cell& cell : sweep_.cells) {
      const Preparation& preparation = cell.options.preparation;
      if (std::ranges::contains(stores_, preparation, &SharedStore::preparation)) continue;
      stores_.push_back({preparation, plan_rows(space_.context, space_.input, preparation)});
    }
    comm.agree([&] {
      for (const SweepOptions::Cell& cell : sweep_.cells) plan(cell);
    });
    comm.on_root([&] {
      space_.tell(std::format("{} cells on {}", plans_.size(),
                              census(stores_[0].row_plan, space_.options.dry_run)));
    });
    for (size_t k = 0; k < stores_.size(); ++k) {
      SharedStore& shared = stores_[k];
      const std::string name = k == 0 ? "features.h5" : std::format("features-{}.h5", k + 1);
      shared.store = space_.extract(name, shared.row_plan, shared.parts, shared.studies);
    }
    if (space_.options.dry_run) return {{}, space_.preview};
    const Stage planning("design");
    for (const CellPlan& plan : plans_) {
      if (splits_.contains(plan.split_key)) continue;
      splits_[plan.split_key] =
          plan_kept_splits(comm, plan.shared->row_plan, *plan.shared->store, plan.study.options,
                           space_.options.out, space_.writable(), true);
      comm.agree([&] {
        if (splits_[plan.split_key].splits.back().fold_count > 0) return;
        refuse(
            "a sweep ranks cells by validation, and most classes have only one training group; add "
            "images, or use --ignore-groups");
      });
    }
    for (const auto& [k, shared] : std::views::enumerate(stores_)) {
      std::set<AlteredRow> rows;
      for (const CellPlan& plan : plans_) {
        if (plan.shared == &shared) rows.insert_range(altered_rows_of(plan));
      }
      shared.altered =
          extract_altered(space_, k == 0 ? "altered.h5" : std::format("altered-{}.h5", k + 1),
                          shared.row_plan, shared.parts, {rows.begin(), rows.end()});
    }
    if (sweep_.extract_only) return {};
    const std::vector<CellScore> scores = run_cells();
    if (sweep_.shard) return {};
    const Stage reporting("report");
    SweepSummary summary;
    comm.on_root([&] { summary = report(scores); });
    return summary;
  }

 private:
  void plan(const SweepOptions::Cell& cell) {
    const Options& options = cell.options;
    if (!space_.input.labelled()) refuse("a sweep ranks cells by their scores, which needs labels");
    auto shared = std::ranges::find(stores_, options.preparation, &SharedStore::preparation);
    const std::vector<ColumnPart> parts = space_.parts(options.features, shared->row_plan);
    for (const ColumnPart& part : parts) {
      if (!shared->part_keys.insert(key_of(part)).second) continue;
      shared->parts.push_back(part);
      shared->columns += part.columns.size();
    }
    if (shared->columns > limits::columns) {
      refuse("the cells need more than the limit of {} features in all; vary less",
             limits::columns);
    }
    const StudyOptions& study = options.study;
    const Fingerprint split_key =
        Fingerprint::of(shared - stores_.begin(), study.task, study.protocol, study.folds,
                        study.repeats, study.ignore_groups, study.selection.seed,
                        study.selection.top, study.expand, study.exclude);
    shared->studies.push_back(space_.plan_study(shared->row_plan, study, parts, sizes_[split_key]));
    Fingerprint name = Fingerprint::of(cell.values);
    for (const auto& [option, values] : sweep_.varied) name.append(option);
    plans_.push_back(
        {&cell, &*shared, shared->studies.back(), split_key, "cells/" + name.hex().substr(0, 12)});
  }

  std::vector<AlteredRow> altered_rows_of(const CellPlan& plan) const {
    return altered_rows_for(plan.shared->row_plan, splits_.at(plan.split_key), plan.study.options,
                            plan.study.options.robustness.has_value());
  }

  Resumed<CellScore> run_cell(const Context& context, const CellPlan& plan) const {
    const Options& options = plan.cell->options;
    const RowPlan& row_plan = plan.shared->row_plan;
    const fs::path folder = options.out / plan.folder;
    const StudyTable table(*plan.shared->store, space_.parts(options.features, row_plan),
                           plan.shared->altered, altered_rows_of(plan));
    const CrossValidator validator(table.study_data(splits_.at(plan.split_key)),
                                   plan.study.options);
    const auto work = [&](const StepRunner& runner) {
      const StudyOutcome outcome = run_study(runner, validator, false);
      return context.comm.from_root([&] {
        Evidence evidence;
        Result result = study_result(row_plan, validator, outcome, evidence);
        result.options = resolved_texts(options.texts, plan.study.options);
        write_file(folder / "result.json", to_json(result));
        const RunResult& run = result.runs[result.chosen];
        return CellScore{result.validation, result.scores.rate, result.scores.interval, run.search,
                         run.features.size()};
      });
    };
    return run_or_resume<CellScore>(context,
                                    {folder / "checkpoint.h5", options.checkpoint_interval,
                                     [&] { return study_key(options, row_plan, validator); },
                                     [&] { return stamp_of(folder, {"result.json"}); }},
                                    work);
  }

  /// Large cells run one after another on all ranks, and small ones side by side.
  std::vector<CellScore> run_cells() {
    const Stage sweeping("cells");
    const Context& context = space_.context;
    Indices cells = first_indices(plans_.size());
    std::ranges::stable_sort(cells, std::greater(),
                             [&](int cell) { return plans_[cell].values(); });
    Indices large;
    Indices small;
    size_t bytes_each = 0;
    const Shard shard = sweep_.shard.value_or(Shard{});
    for (size_t k = shard.index; k < cells.size(); k += shard.count) {
      const CellPlan& plan = plans_[cells[k]];
      const bool is_small = plan.values() <= small_cell_values && plan.bytes() <= context.memory;
      (is_small ? small : large).push_back(cells[k]);
      if (is_small) bytes_each = std::max(bytes_each, plan.bytes());
    }
    std::vector<CellScore> scores(plans_.size());
    const auto take = [&](int cell, const Resumed<CellScore>& resumed) {
      scores[cell] = resumed.summary;
      space_.timing.saving += resumed.seconds_saving / (context.comm.size() * context.threads);
      context.progress.advance(1);
    };
    Progress quiet(context.comm.is_root(), true);
    context.progress.begin("sweeping", static_cast<double>(large.size() + small.size()), "cells");
    for (int cell : large)
      take(cell, run_cell({context.comm, quiet, context.memory}, plans_[cell]));
    const int workers = context.tasks_in_memory(bytes_each);
    const auto run_small = [&](size_t task, const Emit& emit) {
      Progress own(true, true);
      emit(pack(run_cell(context.for_task(own, workers), plans_[small[task]])));
    };
    distribute(context.comm,
               {small.size(), workers, run_small, [&](size_t task, std::string_view bytes) {
                  take(small[task], unpack<Resumed<CellScore>>(bytes));
                }});
    context.progress.end();
    return scores;
  }

  SweepSummary report(const std::vector<CellScore>& scores) const {
    const Options& first = space_.options;
    SweepResult result{data_name(first.data),
                       first.study.task,
                       first.study.protocol,
                       first.study.selection.top,
                       resolved_texts(first.texts, plans_[0].study.options),
                       sweep_.varied,
                       {},
                       {},
                       {}};
    for (size_t k = 0; k < plans_.size(); ++k) {
      const auto& [validation, rate, interval, chosen, size] = scores[k];
      result.cells.push_back({plans_[k].cell->values, validation, rate, interval, chosen, size,
                              plans_[k].study.columns, plans_[k].folder});
      if (plans_[k].study.options.selection.top != result.top) result.top = 0;
      const OptionTexts own =
          resolved_texts(plans_[k].cell->options.texts, plans_[k].study.options);
      std::erase_if(result.options,
                    [&](const auto& text) { return !std::ranges::contains(own, text); });
      for (const std::string& warning : splits_.at(plans_[k].split_key).warnings) {
        if (!std::ranges::contains(result.warnings, warning)) result.warnings.push_back(warning);
      }
    }
    std::map<std::string, std::string> skipped;
    for (const SharedStore& shared : stores_) {
      for (const auto& [path, cause] : shared.row_plan.bad_images()) skipped.emplace(path, cause);
    }
    for (const auto& [path, cause] : skipped) result.skipped.push_back({path, cause});
    result.ranked_on_test_rows = std::ranges::any_of(splits_, [](const auto& entry) {
      const SplitPlan& plan = entry.second;
      return plan.kind == SplitKind::folds || plan.kind == SplitKind::all || plan.repeats > 1;
    });
    if (result.ranked_on_test_rows) {
      result.warnings.emplace_back(
          "Rows are both training and test rows here, so the rows that rank the "
          "cells also score them, and the best cell's rate is optimistic.");
    }
    std::ranges::stable_sort(result.cells, std::greater(), &SweepCell::validation);
    Files files = draw_report(result);
    files["sweep.csv"] = sweep_table(result);
    files["summary.txt"] = summary(result);
    files["result.json"] = to_json(result);
    Outputs(first.out, "sweep").publish(files, space_.progress);
    return {result.cells,
            std::format("{}Report: {}\n", summary(result), (first.out / "report.html").string())};
  }

  Workspace& space_;
  const SweepOptions& sweep_;
  std::deque<SharedStore> stores_;
  std::vector<CellPlan> plans_;
  std::map<Fingerprint, std::optional<StudySize>> sizes_;
  std::map<Fingerprint, SplitPlan> splits_;
};

}  // namespace

SweepSummary run_sweep(const Context& context, const SweepOptions& sweep) {
  const bool depth_matters = std::ranges::any_of(sweep.cells, [](const SweepOptions::Cell& cell) {
    return cell.options.preparation.needs_depth();
  });
  // The cells share a store, so a table is read with the patterns that all of them have.
  Options common = sweep.cells[0].options;
  for (const SweepOptions::Cell& cell : sweep.cells) {
    if (cell.options.study.force != common.study.force) common.study.force.clear();
    if (cell.options.study.exclude != common.study.exclude) common.study.exclude.clear();
  }
  SweepSummary summary;
  Workspace::open(context, common, sweep.shard, depth_matters,
                  [&](Workspace& space) { summary = Sweeper(space, sweep).run(); });
  return summary;
}

}  // namespace chromatex
