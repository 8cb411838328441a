#include <format>
#include <map>
#include <print>

#include "api/split_plan.hpp"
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

}  // namespace

SplitPlan draw_kept_design(const Communicator& comm, const RowPlan& row_plan,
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
    RowFacts facts{store.states(), pixel_hashes};
    if (!row_plan.input().table.empty() && !equal_rows_are_copies(store))
      facts = RowFacts::expected(row_plan);
    design = draw_design(row_plan, facts, options, kept);
    if (design.split != "made" || !writable || !comm.is_root()) return;
    if (design.redrawn) {
      std::print(stderr,
                 "The groups no longer fit the kept split, so the test rows are drawn anew.\n");
    }
    const Split& trial = design.trials[0];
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
