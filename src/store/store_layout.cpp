#include "store/store_layout.hpp"

#include <algorithm>
#include <format>
#include <map>
#include <optional>
#include <ranges>
#include <unordered_map>
#include <unordered_set>

#include "parallel/stop.hpp"
#include "parallel/threads.hpp"
#include "store/checksummed_file.hpp"

namespace chromatex {
namespace {

constexpr size_t most_earlier_stores = 3;

std::vector<StorePart> store_parts(std::span<const ColumnPart> parts) {
  std::vector<StorePart> placed;
  for (size_t first = 0; const ColumnPart& part : parts) {
    placed.push_back({key_of(part), first, part.columns.size()});
    first += part.columns.size();
  }
  return placed;
}

Fingerprint layout_key(const RowLabels& rows, const std::vector<Fingerprint>& keys,
                       std::span<const StorePart> parts) {
  Fingerprint key =
      Fingerprint::of(keys, rows.paths, rows.labels, rows.groups, rows.splits, rows.tiles.values());
  for (const StorePart& part : parts) key.append(part.key);
  return key;
}

void create_empty(const fs::path& path, const StoreLayout& layout) {
  using Type = H5File::Type;
  std::vector<std::string> names;
  std::vector<std::string> settings;
  for (const ColumnPart& part : layout.parts) {
    names.append_range(names_of(part.columns));
    settings.resize(names.size(), part.columns[0].settings);
  }
  const size_t rows = layout.keys.size();
  const size_t signature = layout.has_signatures ? signature_bytes : 0;
  // This trial gives a full disk the system's own message, before HDF5 meets it.
  File(path, File::Mode::create)
      .reserve(rows * (4 * names.size() + signature + 256) + 128 * names.size());
  std::vector<Range> changing;
  {
    const H5File file = H5File::create(path, store_format);
    file.set_text("layout", key_of(layout).hex());
    // These read as zeros, because they are allocated before anything is written or freed.
    const auto allocate = [&](const char* name, Type type, const H5File::Shape& shape,
                              size_t row_bytes) {
      file.allocate(name, type, shape);
      const size_t offset = file.offset(name, type, shape);
      changing.push_back({offset, offset + rows * row_bytes});
    };
    allocate("done", Type::u8, {rows}, 1);
    allocate("progress/checksums", Type::u32, {rows, layout.parts.size() + 1},
             4 * (layout.parts.size() + 1));
    allocate("progress/likeness", Type::u64, {rows, 2}, sizeof(PixelHash));
    if (signature > 0) allocate("signature", Type::u8, {rows, signature}, signature);
    allocate("features", Type::f32, {rows, names.size()}, 4 * names.size());
    file.write("names", names);
    file.write("settings", settings);
    file.write("paths", layout.rows.paths);
    file.write("labels", layout.rows.labels);
    file.write("groups", layout.rows.groups);
    file.write("splits", layout.rows.splits);
    file.write("tiles", layout.rows.tiles);
    file.write_words("progress/keys", layout.keys);
    file.write_words("progress/parts", store_parts(layout.parts));
    file.flush();
  }
  const File file(path, File::Mode::update);
  file.reserve(file.size());
  add_checksum(path, changing);
}

/// Fills this rank's share of `fresh` with the finished values of `old`. Returns the number of
/// finished values, in its share of `old`, that `fresh` has no place for.
size_t copy_finished(const Communicator& comm, const FeatureStore& old, FeatureStore& fresh) {
  std::unordered_map<size_t, size_t> places;  // the fresh part for an old one
  for (const auto [from, part] : std::views::enumerate(old.parts())) {
    const auto to = std::ranges::find(fresh.parts(), part.key, &StorePart::key);
    if (to != fresh.parts().end() && to->count == part.count)
      places[from] = to - fresh.parts().begin();
  }
  const std::unordered_set<Fingerprint> wanted(fresh.keys().begin(), fresh.keys().end());
  size_t unplaced = 0;
  for (size_t row = comm.share(old.rows()).begin; row < comm.share(old.rows()).end; ++row) {
    const std::vector<uint32_t> checksums = old.checksums(row);
    const bool has_place = wanted.contains(old.keys()[row]);
    for (size_t part = 0; part < old.parts().size(); ++part) {
      if (checksums[part] != 0 && !(has_place && places.contains(part)))
        unplaced += old.parts()[part].count;
    }
  }
  // In version 1, a table that changed during its import left mixed rows, so tables are read again.
  if (old.header().layout.empty() && !fresh.header().has_signatures) return unplaced;
  const Range own = comm.share(fresh.rows());
  const auto own_keys = std::span(fresh.keys()).subspan(own.begin, own.size());
  const std::unordered_set<Fingerprint> lacking(own_keys.begin(), own_keys.end());
  std::unordered_map<Fingerprint, size_t> sources;  // Copies of one file share a key.
  for (const auto [row, key] : std::views::enumerate(old.keys())) {
    if (!lacking.contains(key)) continue;
    const std::vector<uint32_t> checksums = old.checksums(row);
    if (std::ranges::any_of(places, [&](const auto& place) { return checksums[place.first] != 0; }))
      sources.try_emplace(key, row);
  }
  parallel_for(own.size(), [&](size_t k) {
    throw_if_stopped();
    const size_t row = own.begin + k;
    const auto found = sources.find(own_keys[k]);
    if (found == sources.end()) return;
    const FeatureStore::Row source = old.read_row(found->second);
    FeatureStore::Row target = fresh.read_row(row);
    bool gains = false;
    for (const auto& [from, to] : places) {
      if (source.sound[from] == 0 || target.sound[to] != 0) continue;
      const StorePart& part = old.parts()[from];
      std::copy_n(&source.values[part.first], part.count, &target.values[fresh.parts()[to].first]);
      target.sound[to] = 1;
      gains = true;
    }
    if (!gains) return;
    target.pixel_hash = source.pixel_hash;
    if (!source.signature.empty()) target.signature = source.signature;
    fresh.write_row(row, std::move(target));
  });
  fresh.commit();
  return unplaced;
}

/// The files STEM*.h5 in a folder.
std::vector<std::string> stores_in(const fs::path& folder, std::string_view stem) {
  std::vector<std::string> stores;
  std::error_code missing;
  for (const fs::path& file : fs::directory_iterator(folder, missing)) {
    if (file.filename().string().starts_with(stem) && file.extension() == ".h5")
      stores.push_back(file);
  }
  return stores;
}

/// Copies from the store at `path` into the draft, and returns how many of its values exist nowhere
/// else. That counts as 0 if they are too few to be worth the store's disk space.
size_t copy_and_count_leftovers(const Communicator& comm, const fs::path& path,
                                const StoreHeader& header, FeatureStore& fresh) {
  std::vector<int64_t> unplaced(1);
  comm.agree(
      [&] { unplaced[0] = int64_t(copy_finished(comm, FeatureStore(path, header), fresh)); });
  comm.all_reduce_sum(unplaced);
  return size_t(unplaced[0]) * 100 >= header.keys.size() * header.names.size() ? unplaced[0] : 0;
}

/// Fills the draft from a sweep's other stores, and from those in `earlier`. Rank 0 gets the value
/// of each of this store's predecessors.
std::map<fs::path, size_t> copy_from_others(const Communicator& comm, const fs::path& path,
                                            FeatureStore& fresh) {
  const fs::path earlier = path.parent_path() / "earlier";
  const std::string stem = path.stem();
  const std::vector<std::string> others = comm.from_root([&] {
    std::vector<std::string> found;
    // A sweep has features.h5, features-2.h5 and so on.
    for (const fs::path& folder : {path.parent_path(), earlier})
      found.append_range(stores_in(folder, stem.substr(0, stem.find('-'))));
    return found;
  });
  std::map<fs::path, size_t> values;
  for (const fs::path other : others) {
    if (other.filename() == path.filename()) continue;
    const bool own =
        other.parent_path() == earlier && other.filename().string().starts_with(stem + ".");
    const auto header = comm.from_root([&]() -> std::optional<StoreHeader> {
      try {
        return read_store_header(other);
      } catch (const DamagedFile&) {
        if (own) values[other] = 0;
      } catch (const Error& error) {
        // A file of the user's, or of a newer release, is left alone.
        if (error.status() != Status::bad_input) throw;
      }
      return std::nullopt;
    });
    if (!header) continue;
    const size_t value = copy_and_count_leftovers(comm, other, *header, fresh);
    if (own) values[other] = value;
  }
  return values;
}

/// Publishes the draft of `path`, and keeps the most valuable of its predecessors in `earlier`.
/// `replaced` describes the store at `path`, if there is one.
void replace_store(const fs::path& path, const std::optional<StoreHeader>& replaced,
                   size_t replaced_value, std::map<fs::path, size_t> values) {
  const fs::path earlier = path.parent_path() / "earlier";
  const std::string stem = path.stem();
  if (replaced && replaced_value > 0) {
    const fs::path kept =
        earlier /
        std::format("{}.{}.h5", stem,
                    Fingerprint::of(replaced->keys, replaced->names, replaced->layout).hex());
    make_folder(earlier);
    fs::rename(path, kept);
    values[kept] = replaced_value;
  }
  publish(path);
  auto ranked = values | std::ranges::to<std::vector<std::pair<fs::path, size_t>>>();
  std::ranges::stable_sort(ranked,
                           [](const auto& a, const auto& b) { return a.second > b.second; });
  for (size_t place = 0; place < ranked.size(); ++place) {
    if (ranked[place].second == 0 || place >= most_earlier_stores) remove_file(ranked[place].first);
  }
}

}  // namespace

Fingerprint key_of(const StoreLayout& layout) {
  return layout_key(layout.rows, layout.keys, store_parts(layout.parts));
}

StoreHeader arrange_store(const Communicator& comm, const fs::path& path,
                          const std::function<StoreLayout()>& make_layout, Progress& progress) {
  const fs::path draft = draft_of(path);
  std::optional<StoreHeader> replaced;
  try {
    const auto header = comm.from_root([&] {
      const StoreLayout layout = make_layout();
      std::string damage;
      try {
        if (fs::exists(path)) replaced = read_store_header(path);
      } catch (const DamagedFile& error) {
        damage = error.what();
      }
      if (replaced && replaced->layout == key_of(layout).hex()) return std::optional<StoreHeader>();
      create_empty(draft, layout);
      std::optional created = read_store_header(draft);
      if (damage.empty()) return created;
      if (fs::file_size(path) != fs::file_size(draft)) {
        refuse("{}. Move it away, and the features will be computed again", damage);
      }
      // Equal layouts give equal offsets, and each row's checksums show whether it is still right.
      progress.warn(damage + ". It is rebuilt, with the features that pass their checksums.");
      return replaced = created;
    });
    replaced = comm.from_root([&] { return std::move(replaced); });
    if (!header) return std::move(replaced).value();
    std::optional<FeatureStore> fresh;
    comm.agree([&] { fresh.emplace(draft, *header, File::Mode::update); });
    const size_t value = replaced ? copy_and_count_leftovers(comm, path, *replaced, *fresh) : 0;
    const std::map<fs::path, size_t> values = copy_from_others(comm, path, *fresh);
    comm.on_root([&] { replace_store(path, replaced, value, values); });
    return *header;
  } catch (const std::exception&) {
    if (comm.is_root()) remove_file(draft);
    throw;
  }
}

RowLabels read_row_labels(const fs::path& path) {
  const H5File file = open_store_file(path);
  RowLabels rows{file.read_texts("paths"), file.read_texts("labels"), file.read_texts("groups"),
                 file.read_texts("splits"), file.read_matrix<int>("tiles")};
  // In version 1, only this hash covers the labels.
  if (file.text("layout") != layout_key(rows, file.read_words<Fingerprint>("progress/keys"),
                                        file.read_words<StorePart>("progress/parts"))
                                 .hex()) {
    file.damaged("its paths, labels or groups have changed");
  }
  return rows;
}

}  // namespace chromatex
