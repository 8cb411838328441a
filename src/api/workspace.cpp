#include "api/workspace.hpp"

#include <algorithm>
#include <format>

#include "api/outputs.hpp"
#include "api/study_table.hpp"
#include "dataset/table.hpp"
#include "extraction/extract_rows.hpp"
#include "extraction/import_table.hpp"

namespace chromatex {
namespace {

constexpr const char* shard_advice =
    "a shard needs a full store; run the sweep with --extract-only first";

}  // namespace

Workspace::Workspace(const Context& where, const Options& given, std::optional<Shard> shard)
    : context(where), comm(where.comm), options(given), progress(where.progress), shard_(shard) {
  timing.memory = where.memory;
}

void Workspace::open(const Context& context, const Options& options, std::optional<Shard> shard,
                     bool depth_matters, const std::function<void(Workspace&)>& work) {
  const ContextScope scope(context);
  take_stage_costs();  // The timing starts here.
  Workspace space(context, options, shard);
  context.comm.on_root([&] {
    validate(options);
    if (!fs::exists(options.data)) refuse("{} does not exist", options.data.string());
    if (!options.dry_run) refuse_data_among_outputs(options.data, options.out);
    if (options.table) space.table_stamp_ = table_stamp(options.data);
  });
  if (!options.dry_run)
    space.folder_.emplace(context, options.out,
                          shard.transform([](Shard own) { return own.index; }));
  record_outcome(context.progress, [&] { space.run(depth_matters, work); });
}

void Workspace::run(bool depth_matters, const std::function<void(Workspace&)>& work) {
  try {
    const Stage checking("check");
    if (options.table) {
      input = read_table_input(comm, options.data, options.dataset,
                               {options.study.force, options.study.exclude}, {}, progress);
      comm.on_root([&] { refuse_if_changed(options.data, table_stamp_); });
    } else {
      input = read_image_input(context, [&] { return load_dataset(options.data, options.dataset); },
                               {options.skip_bad}, {options.out, writable()});
    }
    if (depth_matters)
      input.found_depth = detect_bit_depth(context, input.dataset, input.scan, true);
    work(*this);
  } catch (const AgreedError& error) {
    if (error.status() != Status::stopped || !folder_) throw;
    write_timing();
    folder_->fail_if_stalled(options.time_limit);
    throw;
  }
  write_timing();
}

std::vector<ColumnPart> Workspace::parts(const FeatureOptions& features,
                                         const RowPlan& row_plan) const {
  if (options.table) return {ColumnPart{find_columns(input.table_layout.names)}};
  check_masks_apply(input.dataset.samples, features);
  return column_parts(features, row_plan.preparation().triples());
}

void Workspace::find_bad_images(RowPlan& row_plan, std::span<const Column> columns,
                                const Indices& rows) {
  const ColumnExtractor extractor(columns);
  std::map<int, std::string> causes;  // by row
  ExtractionJob job;
  job.rows = rows;
  job.extractor = [&](size_t) -> auto& { return extractor; };
  job.encode = [](const std::vector<ExtractedRow>& batch) { return pack(batch); };
  job.take = [&](std::string_view bytes) {
    for (const ExtractedRow& row : unpack<std::vector<ExtractedRow>>(bytes)) {
      if (row.state == RowState::missing) {
        causes[row.row] = row.cause;
      } else if (shard_) {
        refuse("{}", shard_advice);
      }
      progress.advance(1);
    }
  };
  progress.begin("decoding", static_cast<double>(rows.size()), "rows");
  extract_rows(context, row_plan, job);
  row_plan.mark_bad_rows(causes);
  row_plan.bad = comm.from_root([&] { return row_plan.bad; });
}

StoreLayout Workspace::store_layout(const RowPlan& row_plan,
                                    const std::vector<ColumnPart>& parts) const {
  StoreLayout layout = row_plan.layout(parts);
  layout.has_signatures = !options.table && !row_plan.is_altered();
  return layout;
}

std::unique_ptr<FeatureStore> Workspace::open_store(const fs::path& path,
                                                    const StoreHeader& header) const {
  std::unique_ptr<FeatureStore> store;
  comm.agree([&] { store = std::make_unique<FeatureStore>(path, header); });
  return store;
}

std::unique_ptr<FeatureStore> Workspace::update_store(const fs::path& path, RowPlan& row_plan,
                                                      const std::vector<ColumnPart>& parts,
                                                      std::span<const PlannedStudy> studies) {
  // Every run must list a table's rows again, which may use up a short time limit. So only the
  // import itself stops, after it has saved something.
  std::optional<StopScope> unstoppable;
  if (options.table) unstoppable.emplace(nullptr);
  const StoreHeader header =
      arrange_store(comm, path, [&] { return store_layout(row_plan, parts); }, progress);
  const Backlog backlog = find_backlog(comm, *open_store(path, header));
  unstoppable.reset();
  if (backlog.rows.empty()) return open_store(path, header);
  if (backlog.damaged)
    progress.warn("Some stored features are damaged, and will be computed again.");
  comm.on_root([&] {
    if (row_plan.is_altered()) return;
    const Forecast ahead = forecast(context, row_plan, parts, backlog.rows.size(), studies);
    timing.forecast = ahead.seconds;
    tell(ahead.text);
  });
  const Stage extracting("extract");
  const FillJob job{path, header, parts, backlog, options.checkpoint_interval};
  if (options.table) {
    comm.on_root([&] { import_table(job, input, table_stamp_, progress); });
  } else {
    fill_store(context, job, row_plan, timing.filled);
  }
  // A network file system shows what other hosts wrote only after the file is opened again.
  return open_store(path, header);
}

std::unique_ptr<FeatureStore> Workspace::check_store(const fs::path& path, RowPlan& row_plan,
                                                     const std::vector<ColumnPart>& parts,
                                                     std::span<const PlannedStudy> studies) {
  const auto header = comm.from_root([&] {
    std::optional<StoreHeader> found;
    if (!options.out.empty() && fs::exists(path)) found = read_store_header(path);
    if (found && found->layout != key_of(store_layout(row_plan, parts)).hex()) found.reset();
    if (shard_ && !found) {
      refuse(
          "a shard needs the store for these images and options; run the sweep with --extract-only "
          "first");
    }
    return found;
  });
  std::unique_ptr<FeatureStore> store = header ? open_store(path, *header) : nullptr;
  const Indices rows = store ? find_backlog(comm, *store).rows : first_indices(row_plan.rows());
  comm.on_root([&] {
    if (!shard_) tell(forecast(context, row_plan, parts, rows.size(), studies).text);
    if (!options.table || rows.empty()) return;
    if (shard_) refuse("{}", shard_advice);
    read_table(options.data, input.table_layout, [](size_t, auto) {});
  });
  // A shard must learn why rows are missing. A dry run only looks for bad images.
  if (!options.table)
    find_bad_images(row_plan, shard_ ? columns_of(parts) : probe_columns(columns_of(parts)), rows);
  return shard_ ? std::move(store) : nullptr;
}

void Workspace::budget_memory(const RowPlan& row_plan, const std::vector<ColumnPart>& parts,
                              std::span<const PlannedStudy> studies) {
  const MemoryNeed need = comm.from_root([&] {
    const MemoryNeed found = memory_need(context, row_plan, parts, studies);
    // A dry run may be on a smaller machine than the job.
    if (!options.dry_run || options.memory > 0) found.require(timing.memory);
    return found;
  });
  // Stages take half of the context's memory for their tasks, which must fit beside the lists.
  if (timing.memory > need.lists)
    context.memory = std::min(context.memory, 2 * (timing.memory - need.lists));
}

std::unique_ptr<FeatureStore> Workspace::extract(const std::string& name, RowPlan& row_plan,
                                                 const std::vector<ColumnPart>& parts,
                                                 std::span<const PlannedStudy> studies) {
  const Stage arranging("arrange");
  const fs::path path = options.out / name;
  if (!row_plan.is_altered()) budget_memory(row_plan, parts, studies);
  // An image with faulty annotations has no rows, so the store would drop its finished features.
  comm.on_root([&] {
    const auto is_annotated = [&](const auto& entry) { return input.annotated(entry.first); };
    if (!options.skip_bad && writable() && std::ranges::any_of(row_plan.bad, is_annotated) &&
        fs::exists(path))
      row_plan.refuse_bad(bad_image_advice);
  });
  std::unique_ptr<FeatureStore> store = writable() ? update_store(path, row_plan, parts, studies)
                                                   : check_store(path, row_plan, parts, studies);
  if (row_plan.is_altered()) return store;
  const auto states =
      comm.from_root([&] { return store ? store->states() : std::vector<RowState>(); });
  comm.agree([&] {
    if (store) mark_fully_masked(row_plan, states);
    if (!options.skip_bad) row_plan.refuse_bad(bad_image_advice);
  });
  for (const auto& [path_of_image, cause] : row_plan.bad_images()) {
    progress.note(std::format("skipped {}: {}", path_of_image, cause));
  }
  return store;
}

void Workspace::tell(const std::string& text) {
  preview += text + "\n";
  if (!options.dry_run) progress.note(text);
}

PlannedStudy Workspace::plan_study(const RowPlan& row_plan, const StudyOptions& study,
                                   const std::vector<ColumnPart>& parts,
                                   std::optional<StudySize>& size) const {
  if (!input.dataset.label_problem.empty()) refuse("{}", input.dataset.label_problem);
  StudyOptions options_now = resolve_defaults(study, input.labelled(), options.table);
  // The columns of a table that these patterns match were never read.
  std::erase_if(options_now.exclude, [&](const std::string& pattern) {
    return options.table && std::ranges::contains(options.study.exclude, pattern);
  });
  const std::vector<Column> columns = columns_of(parts);
  const FeaturePool pool(columns, options_now);
  // Bad images are the likelier cause of a class that is too small, and are listed later.
  if (!size && comm.is_root() && (options.skip_bad || row_plan.bad.empty())) {
    run_serial([&] { size = check_splits(row_plan, options_now); });
  }
  return {options_now, pool.candidates.size(), size.value_or(StudySize()),
          find_estimator(options_now.metric).family_weights(pick(columns, pool.candidates))};
}

void Workspace::write_timing() const {
  if (!writable()) return;
  const std::string json = timing.finish(context);
  comm.on_root([&] { write_file(options.out / "timing.json", json, Durability::later); });
}

}  // namespace chromatex
