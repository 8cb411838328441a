#include <map>

#include "pipeline/design.hpp"
#include "pipeline/table_copies.hpp"
#include "store/lookup_file.hpp"

namespace chromatex {
namespace {

struct KeptSide {
  uint64_t key;
  uint64_t side;
};

/// A row is known by its name with its content; failing that by its content, which outlives a
/// rename; and failing that by its name, which outlives a replaced image.
std::array<uint64_t, 3> keys_of_row(const Inventory& inventory, const Likeness& likeness,
                                    size_t row) {
  const RowName name = inventory.name(row);
  const Rectangle tile = name.tile.value_or(Rectangle{});
  const Fingerprint place = Fingerprint::of(name.path, tile.x, tile.y);
  // A table row's key changes with any edit to the file; the hash of its values does not.
  const uint64_t content =
      inventory.input().table.empty() ? inventory.key(row).low : likeness.region;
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

Design draw_kept_design(const Team& team, const Inventory& inventory, const FeatureStore& store,
                        const StudyOptions& options, const fs::path& folder, bool writable) {
  const Preparation& cut = inventory.preparation();
  const fs::path path = folder / "splits" /
                        fmt::format("seed{}{}{}.h5", options.selection.seed,
                                    cut.tile > 0 ? fmt::format("-tile{}-crop{}-shrink{}", cut.tile,
                                                               cut.crop, cut.shrink)
                                                 : "",
                                    options.ignore_groups ? "-ungrouped" : "");
  const std::vector<Likeness> likenesses = store.likenesses();
  std::map<uint64_t, uint64_t> sides;
  const Indices kept = team.from_leader([&] {
    for (const auto& [key, side] : read_kept(path)) sides[key] = side != 0;
    Indices found(sides.empty() ? 0 : inventory.rows(), -1);
    for (size_t row = 0; row < found.size(); ++row) {
      for (uint64_t key : keys_of_row(inventory, likenesses[row], row)) {
        const auto entry = sides.find(key);
        if (entry != sides.end() && found[row] < 0) found[row] = static_cast<int>(entry->second);
      }
    }
    return found;
  });
  Design design;
  team.agree([&] {
    RowFacts facts{store.states(), likenesses};
    if (!inventory.input().table.empty() && !equal_rows_are_copies(store))
      facts = RowFacts::expected(inventory);
    design = draw_design(inventory, facts, options, kept);
    if (design.split != "made" || !writable || !team.leads()) return;
    if (design.redrawn) {
      fmt::print(stderr,
                 "The groups no longer fit the kept split, so the test rows are drawn anew.\n");
    }
    const Trial& trial = design.trials[0];
    for (const Indices* rows : {&trial.train, &trial.test}) {
      for (int row : *rows) {
        for (uint64_t key : keys_of_row(inventory, likenesses[row], row))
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
