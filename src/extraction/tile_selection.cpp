#include "extraction/tile_selection.hpp"

#include <algorithm>
#include <ranges>

#include "core/limits.hpp"
#include "extraction/cache_file.hpp"
#include "parallel/distribute.hpp"

namespace chromatex {
namespace {

/// The tiles first .. first + count - 1 of one image are selected.
struct TileRun {
  Fingerprint key;
  uint64_t first;
  uint64_t count;
};

/// A hash of all that decides which of a sample's tiles are selected.
Fingerprint selection_key(const FileFacts& file, const Preparation& preparation) {
  const Rectangle whole = prepared_bounds(file.header, preparation);
  return Fingerprint::of(file.content, file.header.edition, whole.width, whole.height,
                         preparation.stride, preparation.finds_tissue(file.header),
                         preparation.bands, preparation.shrink, preparation.crop, preparation.tile,
                         preparation.mask.value.has_value(), preparation.mask.value.value_or(0),
                         preparation.mask.orientation);
}

/// The first run is empty, so that an image without tiles has an entry too.
std::vector<TileRun> as_runs(const Fingerprint& key, const Indices& tiles) {
  std::vector<TileRun> runs{{key, 0, 0}};
  for (const uint64_t tile : tiles) {
    if (runs.back().first + runs.back().count != tile) runs.push_back({key, tile, 0});
    ++runs.back().count;
  }
  return runs;
}

/// The samples whose tiles may lie outside.
Indices samples_to_search(const Input& input, const Preparation& preparation) {
  Indices samples;
  for (const int sample : first_indices(input.scan.facts.size())) {
    const ImageHeader& header = input.scan.facts[sample].header;
    // Extraction applies the rule for masks too, so without a store the search would gain nothing.
    const bool masked = (header.transparent || input.scan.masks.contains(sample)) &&
                        (header.windowed || !input.cache.folder.empty());
    if (input.scan.bad.contains(sample) || (!masked && !preparation.finds_tissue(header))) continue;
    refusal_of([&] {
      if (tile_grid(header, preparation).count() <= limits::rows) samples.push_back(sample);
    });
  }
  return samples;
}

void find_tiles_inside(const Context& context, const Input& input, const Preparation& preparation,
                       TileSelection& selection) {
  const Indices samples = samples_to_search(input, preparation);
  if (samples.empty()) return;
  const auto key = [&](int sample) { return selection_key(input.scan.facts[sample], preparation); };
  const CacheFile<TileRun> cache_file(input.cache, "tiles.h5");
  std::map<Fingerprint, std::vector<TileRun>> known;
  const Indices unknown = context.comm.from_root([&] {
    for (const TileRun& run : cache_file.read(context.progress)) known[run.key].push_back(run);
    Indices rest = samples;
    std::erase_if(rest, [&](int sample) { return known.contains(key(sample)); });
    return rest;
  });

  size_t largest = 0;
  for (const int sample : unknown) {
    largest = std::max(largest, bytes_to_read(input.scan.facts[sample].header));
  }
  const auto run = [&](size_t task, const Emit& emit) {
    throw_if_stopped();
    PreparedImage image = open_sample(input.dataset, input.scan, unknown[task], preparation);
    std::vector<TileRun> runs;
    const std::string cause =
        refusal_of([&] { runs = as_runs(key(unknown[task]), image.tiles_inside()); });
    emit(pack(std::pair(runs, cause)));
  };
  Stopwatch since_save;
  const auto save = [&] {
    if (unknown.empty()) return;
    cache_file.write(known | std::views::values | std::views::join |
                     std::ranges::to<std::vector>());
    since_save.restart();
  };
  const auto take = [&](size_t task, std::string_view bytes) {
    const auto [runs, cause] = unpack<std::pair<std::vector<TileRun>, std::string>>(bytes);
    if (cause.empty()) known[key(unknown[task])] = runs;
    if (!cause.empty()) selection.bad.emplace(unknown[task], cause);
    context.progress.advance(1);
    if (since_save.seconds() > 4) save();
  };
  context.progress.begin("choosing tiles", static_cast<double>(unknown.size()), "images");
  context.comm.saving_on_failure(save, [&] {
    distribute(context.comm, {unknown.size(), context.tasks_in_memory(largest), run, take});
  });

  selection.inside = context.comm.from_root([&] {
    save();
    std::map<int, Indices> inside;
    for (const int sample : samples) {
      const auto found = known.find(key(sample));
      if (found == known.end()) continue;
      for (const TileRun& tiles : found->second) {
        inside[sample].append_range(
            std::views::iota(int(tiles.first), int(tiles.first + tiles.count)));
      }
    }
    return inside;
  });
}

void read_annotations(const Context& context, const Input& input, const Preparation& preparation,
                      TileSelection& selection) {
  Indices samples = first_indices(input.scan.facts.size());
  std::erase_if(samples, [&](int sample) {
    return !input.annotated(sample) || input.scan.bad.contains(sample);
  });
  if (samples.empty()) return;
  context.comm.agree([&] {
    if (preparation.tile > 0) return;
    refuse(
        "{} has annotations, which label tiles, so add --tile, such as --tile 256. To ignore the "
        "column, add --column annotations=",
        input.dataset.listing);
  });
  size_t largest = 0;
  for (const int sample : samples)
    largest = std::max(largest, bytes_to_read(input.scan.facts[sample].header));
  const auto run = [&](size_t task, const Emit& emit) {
    throw_if_stopped();
    const std::string& name = input.dataset.samples[samples[task]].annotations;
    PreparedImage image = open_sample(input.dataset, input.scan, samples[task], preparation);
    AnnotatedTiles tiles;
    const std::string cause = refusal_of(
        [&] { tiles = label_tiles(input.dataset.root / name, image.source(), preparation); });
    emit(pack(
        std::pair(tiles, cause.empty() ? "" : std::format("its annotations {}: {}", name, cause))));
  };
  const auto take = [&](size_t task, std::string_view bytes) {
    auto [tiles, cause] = unpack<std::pair<AnnotatedTiles, std::string>>(bytes);
    if (cause.empty()) selection.annotated[samples[task]] = std::move(tiles);
    if (!cause.empty()) selection.bad.emplace(samples[task], cause);
    context.progress.advance(1);
  };
  context.progress.begin("reading annotations", static_cast<double>(samples.size()), "images");
  distribute(context.comm, {samples.size(), context.tasks_in_memory(largest), run, take});
  selection.annotated = context.comm.from_root([&] { return std::move(selection.annotated); });
}

}  // namespace

TileSelection select_tiles(const Context& context, const Input& input,
                           const Preparation& preparation) {
  TileSelection selection;
  read_annotations(context, input, preparation, selection);
  if (preparation.tile == 0) return selection;
  find_tiles_inside(context, input, preparation, selection);
  selection.bad = context.comm.from_root([&] { return selection.bad; });
  return selection;
}

}  // namespace chromatex
