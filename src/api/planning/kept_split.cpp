#include "api/planning/kept_split.hpp"

#include <format>
#include <print>
#include <ranges>

#include "store/lookup_file.hpp"

namespace chromatex {
namespace {

/// A file in splits/, with the side of each image, or of each row. An entry is found by its name
/// with its content; else by its content, which outlives a rename; else by its name.
class KeptSides {
 public:
  KeptSides(fs::path path, bool by_row, const RowPlan& row_plan, const FeatureStore& store)
      : path_(std::move(path)),
        by_row_(by_row),
        row_plan_(row_plan),
        hashes_(store.pixel_hashes()) {
    try {
      add(read_lookup<Entry>(path_, split_format));
    } catch (const DamagedFile& damage) {
      refuse("{}. It records which rows are test rows; restore it, or delete it to draw them anew",
             damage.what());
    }
  }

  /// 0 for training, 1 for test, and -1 for a new row.
  int side_of(size_t row) const {
    if (entries_.empty()) return -1;
    for (uint64_t key : keys_of(row)) {
      if (const int side = find(key); side >= 0) return side;
    }
    // Older files name a table's rows by number, even where the table has a column of names.
    return find(Fingerprint::of(std::format("row {}", row + 1), 0, 0).low);
  }

  void save(const Split& split) {
    std::vector<Entry> entries;
    for (const Indices* rows : {&split.train, &split.test}) {
      for (int last_sample = -1; int row : *rows) {
        const int sample = row_plan_.sample_of(row);
        if (std::exchange(last_sample, sample) == sample && !by_row_) continue;
        for (uint64_t key : keys_of(row)) entries.push_back({key, rows == &split.test});
      }
    }
    add(entries);
    write_lookup(path_, split_format, entries_);
  }

 private:
  struct Entry {
    uint64_t key;
    uint64_t side;
  };

  /// Of entries with one key, the last holds.
  void add(const std::vector<Entry>& entries) {
    entries_.insert_range(entries_.begin(), entries | std::views::reverse);
    std::ranges::stable_sort(entries_, {}, &Entry::key);
    entries_.erase(std::ranges::unique(entries_, {}, &Entry::key).begin(), entries_.end());
  }

  int find(uint64_t key) const {
    const auto found = std::ranges::lower_bound(entries_, key, {}, &Entry::key);
    return found == entries_.end() || found->key != key ? -1 : found->side != 0;
  }

  std::array<uint64_t, 3> keys_of(size_t row) const {
    const RowName name = row_plan_.name(row);
    const Rectangle tile = by_row_ ? name.tile.value_or(Rectangle{}) : Rectangle{};
    const Fingerprint place = Fingerprint::of(name.path, tile.x, tile.y);
    const auto& file = row_plan_.input().scan.facts[row_plan_.sample_of(row)];
    const std::array whole{0, 0, 0, 0, file.header.width, file.header.height};
    // A table row's key changes with any edit to the file; the hash of its values does not.
    const uint64_t content = !row_plan_.input().table.empty() ? hashes_[row].region
                             : by_row_ ? row_plan_.key(row).low
                                       : Fingerprint::of(file.content, whole).low;
    return {Fingerprint::of(place, content).low, content, place.low};
  }

  fs::path path_;
  bool by_row_;
  const RowPlan& row_plan_;
  std::vector<PixelHash> hashes_;
  std::vector<Entry> entries_;  // by key
};

SplitOptions split_options(const StudyOptions& study) {
  return {study.task,           study.protocol,      study.folds,  study.ignore_groups,
          study.selection.seed, study.selection.top, study.expand, study.repeats};
}

}  // namespace

void add_data_warnings(SplitPlan& plan, const RowPlan& row_plan, std::span<const RowFacts> facts) {
  const size_t masked =
      row_plan.unselected_tiles() + std::ranges::count_if(facts, [&](const RowFacts& row) {
        return !row.used && !row_plan.bad.contains(row.sample);
      });
  std::vector<std::string> warnings = row_plan.warnings();
  const auto finds_tissue = [&](const FileFacts& file) {
    return row_plan.preparation().finds_tissue(file.header);
  };
  if (masked > 0 && std::ranges::any_of(row_plan.input().scan.facts, finds_tissue)) {
    warnings.push_back(
        std::format("{} tiles are left out, as less than half tissue or masked.", masked));
  } else if (masked > 0) {
    warnings.push_back(std::format("{} tiles are left out, because of their masks.", masked));
  }
  if (!row_plan.bad.empty()) {
    warnings.push_back(std::format("Bad images skipped: {}.", row_plan.bad.size()));
  }
  plan.warnings.insert_range(plan.warnings.begin(), warnings);
  plan.warnings.append_range(row_plan.input().dataset.notes);
}

StudySize check_splits(const RowPlan& row_plan, const StudyOptions& options) {
  const SplitPlan plan = plan_splits(expected_row_facts(row_plan), split_options(options));
  check_positive_class(options.positive, plan.classes);
  StudySize size{.classes = plan.classes.size(), .splits = {}};
  for (const Split& split : plan.splits) {
    size.splits.push_back({split.train.size(), split.test.size(), split.fold_count,
                           distinct(pick(plan.groups, split.train)).size()});
  }
  return size;
}

SplitPlan plan_kept_splits(const Communicator& comm, const RowPlan& row_plan,
                           const FeatureStore& store, const StudyOptions& options,
                           const fs::path& folder, bool writable, bool in_sweep) {
  const Preparation& cut = row_plan.preparation();
  const std::string stem =
      (folder / "splits" / std::format("seed{}", options.selection.seed)).string();
  const std::string tiling =
      cut.tile > 0 ? std::format("-tile{}-crop{}-shrink{}", cut.tile, cut.crop, cut.shrink) : "";
  std::optional<KeptSides> file;
  const Indices kept = comm.from_root([&] {
    // Without groups the tiles of one image take different sides, so each tiling has its own file.
    const bool by_row = options.ignore_groups;
    file.emplace(stem + (by_row ? tiling + "-ungrouped.h5" : ".h5"), by_row, row_plan, store);
    std::optional<KeptSides> old;
    if (!by_row && cut.tile > 0) old.emplace(stem + tiling + ".h5", true, row_plan, store);
    Indices sides(row_plan.rows());
    for (size_t row = 0; row < sides.size(); ++row) {
      sides[row] = file->side_of(row);
      const int old_side = old ? old->side_of(row) : -1;
      if (old_side < 0 || old_side == sides[row] || (sides[row] >= 0 && in_sweep)) continue;
      // Two old files that disagree are both left as they are.
      writable &= sides[row] < 0;
      sides[row] = old_side;
    }
    return std::ranges::max(sides) < 0 ? Indices{} : sides;
  });
  const std::vector<RowFacts> facts = stored_row_facts(comm, row_plan, store, options);
  SplitPlan plan;
  comm.agree([&] {
    plan = plan_splits(facts, split_options(options), kept);
    add_data_warnings(plan, row_plan, facts);
    if (plan.kind != SplitKind::made || plan.by_regions || !writable || !comm.is_root()) return;
    if (plan.redrawn) {
      std::println(stderr,
                   "The groups no longer fit the kept split, so the test rows are drawn anew.");
    }
    run_serial([&] { file->save(plan.splits.back()); });
  });
  return plan;
}

}  // namespace chromatex
