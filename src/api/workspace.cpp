#include "api/workspace.hpp"

#include <algorithm>
#include <format>

#include "api/outputs.hpp"
#include "api/study_table.hpp"
#include "core/text.hpp"
#include "dataset/table.hpp"
#include "extraction/extract_rows.hpp"
#include "extraction/fill_store.hpp"

namespace chromatex {
namespace {

constexpr const char* bad_advice = "Repair or remove them, or add --skip-bad to go on without them";

}  // namespace

Workspace::Workspace(const Context& where, const Options& given, std::optional<Shard> shard)
    : context(where), comm(where.comm), options(given), progress(where.progress), shard_(shard) {}

void Workspace::open(const Context& context, const Options& options, std::optional<Shard> shard,
                     bool depth_matters, const std::function<void(Workspace&)>& work) {
  const ContextScope scope(context);
  const Communicator& comm = context.comm;
  Workspace space(context, options, shard);
  comm.on_root([&] {
    if (!fs::exists(options.data)) refuse("{} does not exist", options.data.string());
    if (options.dry_run) return;
    refuse_data_among_outputs(options.data, options.out);
    space.lock_.emplace(options.out, shard ? std::optional(shard->index) : std::nullopt);
    if (!space.lock_->held()) {
      space.progress.warn("This file system has no locks: run only one job on this folder.");
    }
    if (!fs::exists(options.out / ".status")) {
      for (const char* name : {"timing.json", "survey.h5", "tiles.h5"})
        keep_aside(options.out / name);
    }
    if (!shard) fs::remove_all(options.out / ".status");
    make_folder(options.out / ".status");
    space.progress.keep_in(options.out / ".status" /
                           (shard ? std::format("shard {}", shard->index) : "job"));
  });
  try {
    const Stage checking("check");
    space.input =
        options.table
            ? read_table_input(comm, options.data, {options.study.force, options.study.exclude}, {},
                               space.progress)
            : read_image_input(context, [&] { return load_dataset(options.data); },
                               {options.skip_bad}, {options.out, space.writable()});
    if (depth_matters)
      space.input.found_depth = detect_bit_depth(context, space.input.dataset, space.input.scan);
    work(space);
  } catch (const Error& error) {
    const bool stopped = error.status() == Status::stopped;
    space.progress.record_end(stopped ? error.what() : std::format("failed: {}", error.what()));
    try {
      if (stopped && comm.is_root() && space.writable()) space.write_timing();
    } catch (const Error&) {
      // The work is saved, and the stop is what the user must hear of.
    }
    throw;
  }
  comm.on_root([&] {
    if (space.writable()) space.write_timing();
    space.progress.record("finished");
  });
}

std::vector<ColumnPart> Workspace::parts(const FeatureOptions& features) const {
  if (options.table) return {ColumnPart{find_columns(input.table_layout.names)}};
  const bool masked = std::ranges::any_of(
      input.dataset.samples, [](const Sample& sample) { return !sample.mask.empty(); });
  for (const std::string& family : features.families) {
    if (masked && !family_named(family).supports_masks()) {
      refuse(
          "{} features describe the whole image and cannot honour a mask; remove the mask column, "
          "or use --features haralick,lbp",
          family);
    }
  }
  return column_parts(features);
}

void Workspace::find_bad_images(RowPlan& row_plan, std::span<const Column> columns,
                                const Indices& rows) {
  const ColumnExtractor extractor(columns);
  ExtractionJob job;
  job.rows = rows;
  job.extractor = [&](size_t) -> auto& { return extractor; };
  job.digest = [](const std::vector<ExtractedRow>& batch) { return pack(batch); };
  job.take = [&](std::string_view bytes) {
    for (const ExtractedRow& row : unpack<std::vector<ExtractedRow>>(bytes)) {
      if (row.state == RowState::missing) {
        row_plan.bad.emplace(row_plan.sample_of(row.row), row.cause);
      } else if (shard_) {
        refuse("a shard needs a full store; run the sweep with --extract-only first");
      }
      progress.advance(1);
    }
  };
  progress.begin("decoding", static_cast<double>(rows.size()), "rows");
  extract_rows(context, row_plan, job);
  row_plan.bad = comm.from_root([&] { return row_plan.bad; });
}

std::unique_ptr<FeatureStore> Workspace::rehearse(const fs::path& path, RowPlan& row_plan,
                                                  const std::vector<ColumnPart>& parts,
                                                  std::span<const PlannedStudy> studies) {
  const bool fits = comm.from_root([&] {
    return !options.out.empty() && fs::exists(path) &&
           FeatureStore(path).layout() == key_of(row_plan.layout(parts)).hex();
  });
  std::unique_ptr<FeatureStore> store;
  comm.agree([&] {
    if (shard_ && !fits) {
      refuse(
          "a shard needs the store for these images and options; run the sweep with "
          "--extract-only first");
    }
    if (fits) store = std::make_unique<FeatureStore>(path);
  });
  const Indices rows =
      fits ? find_backlog(comm, *store, progress).rows : first_indices(row_plan.rows());
  comm.on_root([&] {
    if (!shard_) tell(forecast(comm, row_plan, parts, rows.size(), studies));
    if (options.table && !rows.empty())
      read_table(options.data, input.table_layout, [](size_t, auto) {});
  });
  // A shard must learn why rows are missing. A dry run only looks for bad images.
  if (!options.table)
    find_bad_images(row_plan, shard_ ? columns_of(parts) : probe_columns(columns_of(parts)), rows);
  return shard_ ? std::move(store) : nullptr;
}

std::unique_ptr<FeatureStore> Workspace::extract(const std::string& name, RowPlan& row_plan,
                                                 const std::vector<ColumnPart>& parts,
                                                 std::span<const PlannedStudy> studies) {
  const Stage arranging("arrange");
  const fs::path path = options.out / name;
  std::unique_ptr<FeatureStore> store;
  if (writable()) {
    comm.on_root([&] { arrange_store(path, row_plan.layout(parts)); });
    comm.agree([&] { store = std::make_unique<FeatureStore>(path); });
    const Backlog backlog = find_backlog(comm, *store, progress);
    comm.on_root([&] {
      if (!backlog.rows.empty())
        tell(forecast(comm, row_plan, parts, backlog.rows.size(), studies));
    });
    fill_store(context, path, row_plan, parts, backlog, options.checkpoint_interval, progress,
               timing);
    // Opened anew, because a network file system promises fresh data only then.
    comm.agree([&] {
      store.reset();
      store = std::make_unique<FeatureStore>(path);
    });
  } else {
    store = rehearse(path, row_plan, parts, studies);
  }
  comm.agree([&] {
    if (store) mark_fully_masked(row_plan, store->states());
    if (!options.skip_bad) row_plan.refuse_bad(bad_advice);
  });
  for (const auto& [path_of_image, cause] : row_plan.bad_images()) {
    progress.note(std::format("skipped {}: {}", path_of_image, cause));
  }
  return store;
}

void Workspace::tell(const std::string& text) {
  if (options.dry_run) return print_result(text + "\n");
  progress.note(text);
}

PlannedStudy Workspace::plan_study(const RowPlan& row_plan, const StudyOptions& study,
                                   const std::vector<ColumnPart>& parts, bool check_split) const {
  StudyOptions options_now = settled(study, input.labelled());
  // The columns of a table that these patterns match were never read.
  std::erase_if(options_now.exclude, [&](const std::string& pattern) {
    return options.table && std::ranges::contains(options.study.exclude, pattern);
  });
  const FeaturePool pool(columns_of(parts), options_now);
  // Bad images are the likelier cause of a class that is too small, and are listed later.
  if (check_split && comm.is_root() && (options.skip_bad || row_plan.bad.empty())) {
    check_splits(row_plan, options_now);
  }
  return {options_now, pool.candidates.size()};
}

void Workspace::write_timing() const {
  write_file(options.out / "timing.json", timing.finish(comm), Durability::later);
}

}  // namespace chromatex
