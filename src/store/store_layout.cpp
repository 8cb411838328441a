#include "store/store_layout.hpp"

#include <algorithm>
#include <format>
#include <unordered_map>

#include "parallel/stop.hpp"
#include "store/feature_store.hpp"

namespace chromatex {
namespace {

constexpr size_t most_earlier_stores = 3;

void create_empty(const fs::path& path, const StoreLayout& layout) {
  using Type = H5File::Type;
  std::vector<StorePart> parts;
  std::vector<std::string> names;
  std::vector<std::string> settings;
  for (const ColumnPart& part : layout.parts) {
    parts.push_back({key_of(part), names.size(), part.columns.size()});
    names.append_range(names_of(part.columns));
    settings.resize(names.size(), part.columns[0].settings);
  }
  const size_t rows = layout.keys.size();
  // A trial, so that a full disk gets the system's own message before HDF5 meets it.
  File(path, File::Mode::create).reserve(rows * (4 * names.size() + 256) + 128 * names.size());
  {
    const H5File file = H5File::create(path, store_format);
    // Allocated before anything is written or freed, these read as zeros.
    file.allocate("done", Type::u8, {rows});
    file.allocate("progress/checksums", Type::u32, {rows, parts.size()});
    file.allocate("progress/likeness", Type::u64, {rows, 2});
    file.allocate("features", Type::f32, {rows, names.size()});
    file.set_text("layout", key_of(layout).hex());
    file.write("names", names);
    file.write("settings", settings);
    file.write("paths", layout.rows.paths);
    file.write("labels", layout.rows.labels);
    file.write("groups", layout.rows.groups);
    file.write("splits", layout.rows.splits);
    file.write("tiles", layout.rows.tiles);
    file.write_words("progress/keys", layout.keys);
    file.write_words("progress/parts", parts);
    file.flush();
  }
  const File file(path, File::Mode::update);
  file.reserve(file.size());
}

/// Copies what `old` has finished and `fresh` lacks. Returns how many finished values have no
/// place in `fresh`.
size_t carry_over(const FeatureStore& old, FeatureStore& fresh, bool count_stranded) {
  std::unordered_multimap<Fingerprint, size_t> places;
  for (size_t row = 0; row < fresh.rows(); ++row) places.emplace(fresh.keys()[row], row);
  std::unordered_map<Fingerprint, size_t> part_places;
  for (size_t part = 0; part < fresh.parts().size(); ++part) {
    part_places.emplace(fresh.parts()[part].key, part);
  }
  std::vector<bool> filled(fresh.rows());
  size_t stranded = 0;
  for (size_t row = 0; row < old.rows(); ++row) {
    throw_if_stopped();
    const auto [first, last] = places.equal_range(old.keys()[row]);
    if (first == last && !count_stranded) continue;
    const FeatureStore::Row source = old.read_row(row);
    std::vector<std::pair<StorePart, size_t>> moves;
    for (size_t part = 0; part < old.parts().size(); ++part) {
      if (source.sound[part] == 0) continue;
      const StorePart& from = old.parts()[part];
      const auto to = part_places.find(from.key);
      if (first == last || to == part_places.end() ||
          fresh.parts()[to->second].count != from.count) {
        stranded += from.count;
      } else {
        moves.emplace_back(from, to->second);
      }
    }
    // Copies of one file share a key; the first finished one fills them all.
    if (moves.empty() || filled[first->second]) continue;
    for (auto place = first; place != last; ++place) {
      FeatureStore::Row target = fresh.read_row(place->second);
      target.pixel_hash = source.pixel_hash;
      for (const auto& [from, to] : moves) {
        std::copy_n(&source.values[from.first], from.count,
                    &target.values[fresh.parts()[to].first]);
        target.sound[to] = 1;
      }
      fresh.write_row(place->second, target);
      filled[place->second] = true;
    }
  }
  fresh.commit();
  return stranded;
}

struct Predecessor {
  fs::path path;
  size_t stranded = 0;  // 0 if it is not worth its disk space
  bool own = true;      // not a sweep's other store, which is only read
};

std::vector<Predecessor> fill_from_predecessors(const fs::path& path, const fs::path& shelf) {
  std::vector<Predecessor> predecessors;
  if (fs::exists(path)) predecessors.push_back({path});
  std::error_code missing;
  for (const fs::path& folder : {path.parent_path(), shelf}) {
    for (const auto& entry : fs::directory_iterator(folder, missing)) {
      const std::string name = entry.path().filename();
      if (!name.starts_with("features") || !name.ends_with(".h5") || entry.path() == path) continue;
      predecessors.push_back(
          {entry.path(), 0, folder == shelf && name.starts_with(path.stem().string() + ".")});
    }
  }
  FeatureStore fresh(draft_of(path), File::Mode::update);
  for (Predecessor& predecessor : predecessors) {
    try {
      const FeatureStore old(predecessor.path);
      const size_t stranded = carry_over(old, fresh, predecessor.own);
      if (stranded * 100 >= old.rows() * old.names().size()) predecessor.stranded = stranded;
    } catch (const Error& error) {
      const bool expendable =
          dynamic_cast<const DamagedFile*>(&error) != nullptr || !predecessor.own;
      if (predecessor.path == path || error.status() != Status::bad_input || !expendable) throw;
    }
  }
  std::erase_if(predecessors, [](const Predecessor& other) { return !other.own; });
  return predecessors;
}

}  // namespace

Fingerprint key_of(const StoreLayout& layout) {
  const RowLabels& rows = layout.rows;
  Fingerprint key = Fingerprint::of(layout.keys, rows.paths, rows.labels, rows.groups, rows.splits,
                                    rows.tiles.values());
  for (const ColumnPart& part : layout.parts) key.append(key_of(part));
  return key;
}

void arrange_store(const fs::path& path, const StoreLayout& layout) {
  std::string old_layout;
  try {
    if (fs::exists(path)) old_layout = FeatureStore(path).layout();
  } catch (const DamagedFile& damage) {
    refuse("{}. Move it away, and the features will be computed again", damage.what());
  }
  if (old_layout == key_of(layout).hex()) return;
  const fs::path shelf = path.parent_path() / "earlier";
  std::error_code error;
  try {
    create_empty(draft_of(path), layout);
    std::vector<Predecessor> predecessors = fill_from_predecessors(path, shelf);
    if (!old_layout.empty() && predecessors[0].stranded > 0) {
      make_folder(shelf);
      const fs::path kept =
          shelf / std::format("{}.{}.h5", path.stem().string(), Fingerprint::of(old_layout).hex());
      // A link, so that no moment finds the folder without its store.
      fs::remove(kept, error);
      std::erase_if(predecessors, [&](const Predecessor& other) { return other.path == kept; });
      fs::create_hard_link(path, kept, error);
      if (error) fs::copy_file(path, kept);
      predecessors[0].path = kept;
    }
    publish(path);
    std::stable_sort(predecessors.begin(), predecessors.end(),
                     [](const auto& a, const auto& b) { return a.stranded > b.stranded; });
    for (size_t place = 0; place < predecessors.size(); ++place) {
      const auto& [old, stranded, own] = predecessors[place];
      if (old != path && (stranded == 0 || place >= most_earlier_stores)) fs::remove(old, error);
    }
  } catch (const std::exception&) {
    fs::remove(draft_of(path), error);
    throw;
  }
}

RowLabels read_row_labels(const fs::path& path) {
  const H5File file = H5File::open(path, store_format);
  RowLabels rows{file.read_texts("paths"), file.read_texts("labels"), file.read_texts("groups"),
                 file.read_texts("splits"), file.read_matrix<int>("tiles")};
  const size_t count = file.shape("done").at(0);
  for (const auto* texts : {&rows.paths, &rows.labels, &rows.groups, &rows.splits}) {
    if (texts->size() != count) file.damaged("its row descriptions differ in number");
  }
  if (rows.tiles.rows() != 0 && (rows.tiles.rows() != count || rows.tiles.columns() != 4)) {
    file.damaged("its tiles are misshapen");
  }
  return rows;
}

}  // namespace chromatex
