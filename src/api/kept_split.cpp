#include "api/kept_split.hpp"

#include <format>
#include <map>
#include <print>
#include <ranges>

#include "extraction/table_copies.hpp"
#include "store/lookup_file.hpp"

namespace chromatex {
namespace {

struct KeptSide {
  uint64_t key;
  uint64_t side;
};

/// A row is known by its name with its content; failing that by its content, which outlives a
/// rename; and failing that by its name, which outlives a replaced image.
std::array<uint64_t, 3> keys_of_row(const RowPlan& row_plan, const PixelHash& pixel_hash,
                                    size_t row) {
  const RowName name = row_plan.name(row);
  const Rectangle tile = name.tile.value_or(Rectangle{});
  const Fingerprint place = Fingerprint::of(name.path, tile.x, tile.y);
  // A table row's key changes with any edit to the file; the hash of its values does not.
  const uint64_t content =
      row_plan.input().table.empty() ? row_plan.key(row).low : pixel_hash.region;
  return {Fingerprint::of(place, content).low, content, place.low};
}

std::vector<KeptSide> read_kept(const fs::path& path) {
  try {
    return read_lookup<KeptSide>(path, split_format);
  } catch (const DamagedFile& damage) {
    refuse("{}. It records which rows are test rows; restore it, or delete it to draw them anew",
           damage.what());
  }
}

/// Without a store, every row counts, and only equal files are known to be equal.
std::vector<RowFacts> row_facts(const RowPlan& row_plan, const FeatureStore* store) {
  const auto states = store ? store->states() : std::vector(row_plan.rows(), RowState::done);
  const auto hashes = store ? store->pixel_hashes() : std::vector<PixelHash>{};
  std::vector<RowFacts> facts;
  for (size_t row = 0; row < row_plan.rows(); ++row) {
    const int index = row_plan.sample_of(row);
    const Sample& sample = row_plan.sample_at(row);
    const uint64_t file = row_plan.input().scan.facts[index].content.low;
    const auto [picture, content] = store ? hashes[row] : PixelHash{file, file};
    facts.push_back({states[row] == RowState::done && !row_plan.bad.contains(index), index,
                     sample.label, sample.group, sample.side, picture, content});
  }
  if (std::ranges::none_of(facts, &RowFacts::used)) row_plan.refuse_bad("No image is left");
  return facts;
}

SplitOptions split_options(const StudyOptions& study) {
  return {study.task,           study.protocol,      study.folds, study.ignore_groups,
          study.selection.seed, study.selection.top, study.expand};
}

}  // namespace

void check_splits(const RowPlan& row_plan, const StudyOptions& options) {
  plan_splits(row_facts(row_plan, nullptr), split_options(options));
}

SplitPlan plan_kept_splits(const Communicator& comm, const RowPlan& row_plan,
                           const FeatureStore& store, const StudyOptions& options,
                           const fs::path& folder, bool writable) {
  const Preparation& cut = row_plan.preparation();
  const fs::path path = folder / "splits" /
                        std::format("seed{}{}{}.h5", options.selection.seed,
                                    cut.tile > 0 ? std::format("-tile{}-crop{}-shrink{}", cut.tile,
                                                               cut.crop, cut.shrink)
                                                 : "",
                                    options.ignore_groups ? "-ungrouped" : "");
  const std::vector<PixelHash> pixel_hashes = store.pixel_hashes();
  std::map<uint64_t, uint64_t> sides;
  const Indices kept = comm.from_root([&] {
    for (const auto& [key, side] : read_kept(path)) sides[key] = side != 0;
    Indices found(sides.empty() ? 0 : row_plan.rows(), -1);
    for (size_t row = 0; row < found.size(); ++row) {
      for (uint64_t key : keys_of_row(row_plan, pixel_hashes[row], row)) {
        const auto entry = sides.find(key);
        if (entry != sides.end() && found[row] < 0) found[row] = static_cast<int>(entry->second);
      }
    }
    return found;
  });
  SplitPlan design;
  comm.agree([&] {
    const bool by_values = row_plan.input().table.empty() || equal_rows_are_copies(store);
    design = plan_splits(row_facts(row_plan, by_values ? &store : nullptr), split_options(options),
                         kept);
    if (!row_plan.bad.empty()) {
      design.warnings.insert(design.warnings.begin(),
                             std::format("Bad images skipped: {}.", row_plan.bad.size()));
    }
    size_t masked = row_plan.unselected_tiles();
    for (const auto [row, state] : std::views::enumerate(store.states())) {
      masked += state == RowState::left_out && !row_plan.bad.contains(row_plan.sample_of(row));
    }
    if (masked > 0) {
      design.warnings.insert(design.warnings.begin(),
                             std::format("{} tiles are left out, because of their masks.", masked));
    }
    design.warnings.append_range(row_plan.input().dataset.notes);
    if (design.kind != SplitKind::made || !writable || !comm.is_root()) return;
    if (design.redrawn) {
      std::print(stderr,
                 "The groups no longer fit the kept split, so the test rows are drawn anew.\n");
    }
    const Split& trial = design.splits[0];
    for (const Indices* rows : {&trial.train, &trial.test}) {
      for (int row : *rows) {
        for (uint64_t key : keys_of_row(row_plan, pixel_hashes[row], row))
          sides[key] = rows == &trial.test;
      }
    }
    std::vector<KeptSide> entries;
    entries.reserve(sides.size());
    for (const auto& [key, side] : sides) entries.push_back({key, side});
    write_lookup(path, split_format, entries);
  });
  return design;
}

}  // namespace chromatex
