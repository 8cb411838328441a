#include "pipeline/workspace.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "dataset/table.hpp"
#include "pipeline/describe.hpp"
#include "pipeline/extraction.hpp"
#include "pipeline/outputs.hpp"
#include "pipeline/study_table.hpp"

namespace chromatex {
namespace {

constexpr const char* bad_advice = "Repair or remove them, or add --skip-bad to go on without them";

/// One column for each family and distance: cheap, and refused by the same images as all are.
std::vector<Column> probe_columns(const std::vector<ColumnPart>& parts) {
  std::map<std::string, Column> probes;
  for (const auto& [settings, names] : parts) {
    const std::vector<std::string> words = split_text(names.back(), '/');
    probes.emplace(words[0] == "haralick" ? words[3] : words[0], Column{names.back(), settings});
  }
  std::vector<Column> columns;
  columns.reserve(probes.size());
  for (const auto& [kind, column] : probes) columns.push_back(column);
  return columns;
}

}  // namespace

Workspace::Workspace(const Team& ranks, const Options& given, std::optional<Shard> shard)
    : team(ranks), options(given), monitor(ranks.leads(), given.quiet), shard_(shard) {}

void Workspace::open(const Team& team, const Options& options, std::optional<Shard> shard,
                     bool depth_matters, const std::function<void(Workspace&)>& work) {
  Workspace space(team, options, shard);
  team.on_leader([&] {
    if (!fs::exists(options.data)) refuse("{} does not exist", options.data.string());
    if (options.dry_run) return;
    refuse_data_among_outputs(options.data, options.out);
    space.lock_.emplace(options.out, shard ? std::optional(shard->index) : std::nullopt);
    if (!space.lock_->held()) {
      space.monitor.warn("This file system has no locks: run only one job on this folder.");
    }
    if (!fs::exists(options.out / ".status")) {
      for (const char* name : {"timing.json", "survey.h5"}) keep_aside(options.out / name);
    }
    if (!shard) fs::remove_all(options.out / ".status");
    make_folder(options.out / ".status");
    space.monitor.keep_in(options.out / ".status" /
                          (shard ? fmt::format("shard {}", shard->index) : "job"));
  });
  try {
    const Stage checking("check");
    space.input =
        options.table
            ? read_table_input(team, options.data, {}, space.monitor)
            : read_image_input(
                  team, [&] { return load_dataset(options.data); }, {options.skip_bad},
                  {options.out.empty() ? "" : options.out / "survey.h5", space.writable()},
                  space.monitor);
    if (depth_matters)
      space.input.found_depth = settle_bit_depth(team, space.input.dataset, space.input.survey);
    work(space);
  } catch (const Error& error) {
    const bool stopped = error.status() == Status::stopped;
    space.monitor.record_end(stopped ? error.what() : fmt::format("failed: {}", error.what()));
    try {
      if (stopped && team.leads() && space.writable()) space.write_timing();
    } catch (const Error&) {
      // The work is saved, and the stop is what the user must hear of.
    }
    throw;
  }
  team.on_leader([&] {
    if (space.writable()) space.write_timing();
    space.monitor.record("finished");
  });
}

std::vector<ColumnPart> Workspace::parts(const FeatureOptions& features) const {
  if (options.table) return {{"table", input.table_names}};
  const auto& samples = input.dataset.samples;
  if (std::ranges::count(features.families, Family::neutrosophic) > 0 &&
      std::ranges::any_of(samples, [](const Sample& sample) { return !sample.mask.empty(); })) {
    refuse(
        "neutrosophic features describe the whole image and cannot honour a mask; remove the "
        "mask column, or use --features haralick,lbp");
  }
  return column_parts(features);
}

void Workspace::find_bad_images(Inventory& inventory, std::span<const Column> columns,
                                const Indices& rows) {
  const ColumnExtractor extractor(columns);
  DescribeJob job;
  job.rows = rows;
  job.extractor = [&](size_t) -> auto& { return extractor; };
  job.digest = [](const std::vector<DescribedRow>& batch) { return pack(batch); };
  job.take = [&](std::string_view bytes) {
    for (const DescribedRow& row : unpack<std::vector<DescribedRow>>(bytes)) {
      if (row.state == RowState::missing) {
        inventory.bad.emplace(inventory.sample_of(row.row), row.cause);
      } else if (shard_) {
        refuse("a shard needs a full store; run the sweep with --extract-only first");
      }
      monitor.advance(1);
    }
  };
  monitor.begin("decoding", static_cast<double>(rows.size()), "rows");
  describe_rows(team, inventory, job);
  inventory.bad = team.from_leader([&] { return inventory.bad; });
}

std::unique_ptr<FeatureStore> Workspace::rehearse(const fs::path& path, Inventory& inventory,
                                                  const std::vector<ColumnPart>& parts,
                                                  std::span<const PlannedStudy> studies) {
  const bool fits = team.from_leader([&] {
    return !options.out.empty() && fs::exists(path) &&
           FeatureStore(path).layout() == key_of(inventory.layout(parts)).hex();
  });
  std::unique_ptr<FeatureStore> store;
  team.agree([&] {
    if (shard_ && !fits) {
      refuse(
          "a shard needs the store for these images and options; run the sweep with "
          "--extract-only first");
    }
    if (fits) store = std::make_unique<FeatureStore>(path);
  });
  const Indices rows =
      fits ? find_backlog(team, *store, monitor).rows : first_indices(inventory.rows());
  team.on_leader([&] {
    if (!shard_) tell(forecast(team, inventory, parts, rows.size(), studies));
    if (options.table && !rows.empty()) read_table(options.data, [](size_t, auto) {});
  });
  // A shard must learn why rows are missing. A dry run only looks for bad images.
  if (!options.table)
    find_bad_images(inventory, shard_ ? columns_of(parts) : probe_columns(parts), rows);
  return shard_ ? std::move(store) : nullptr;
}

std::unique_ptr<FeatureStore> Workspace::extract(const std::string& name, Inventory& inventory,
                                                 const std::vector<ColumnPart>& parts,
                                                 std::span<const PlannedStudy> studies) {
  const Stage arranging("arrange");
  const fs::path path = options.out / name;
  std::unique_ptr<FeatureStore> store;
  if (writable()) {
    team.on_leader([&] { arrange_store(path, inventory.layout(parts)); });
    team.agree([&] { store = std::make_unique<FeatureStore>(path); });
    const Backlog backlog = find_backlog(team, *store, monitor);
    team.on_leader([&] {
      if (!backlog.rows.empty())
        tell(forecast(team, inventory, parts, backlog.rows.size(), studies));
    });
    fill_store(team, path, inventory, parts, backlog, options.checkpoint_interval, monitor, timing);
    // Opened anew, because a network file system promises fresh data only then.
    team.agree([&] {
      store.reset();
      store = std::make_unique<FeatureStore>(path);
    });
  } else {
    store = rehearse(path, inventory, parts, studies);
  }
  team.agree([&] {
    if (store) mark_fully_masked(inventory, store->states());
    if (!options.skip_bad) inventory.refuse_bad(bad_advice);
  });
  for (const auto& [path_of_image, cause] : inventory.bad_images()) {
    monitor.note(fmt::format("skipped {}: {}", path_of_image, cause));
  }
  return store;
}

void Workspace::tell(const std::string& text) {
  if (options.dry_run) return print_result(text + "\n");
  monitor.note(text);
}

PlannedStudy Workspace::plan_study(const Inventory& inventory, const StudyOptions& study,
                                   const std::vector<ColumnPart>& parts, bool check_split) const {
  const StudyOptions options_now = settled(study, input.labelled());
  std::vector<std::string> names;
  for (const ColumnPart& part : parts)
    names.insert(names.end(), part.names.begin(), part.names.end());
  const FeaturePool pool(names, options_now);
  // Bad images are the likelier cause of a class that is too small, and are listed later.
  if (check_split && team.leads() && (options.skip_bad || inventory.bad.empty())) {
    draw_design(inventory, RowFacts::expected(inventory), options_now);
  }
  return {options_now, pool.candidates.size()};
}

void Workspace::write_timing() const {
  write_file(options.out / "timing.json", timing.finish(team), Durability::later);
}

}  // namespace chromatex
