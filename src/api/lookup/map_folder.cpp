#include "api/lookup/map_folder.hpp"

#include <sys/file.h>

#include <algorithm>
#include <format>
#include <set>

#include "api/outputs.hpp"
#include "core/text.hpp"
#include "dataset/image_tree.hpp"

namespace chromatex {
namespace {

// It holds a file for each map file, with the path of its image. Jobs that share the folder thus
// never write the same record.
constexpr const char* sources_folder = ".sources";

std::string stem_of(const Sample& sample) { return fs::path(sample.path).stem(); }

}  // namespace

MapFolder::MapFolder(fs::path folder, const Dataset& dataset)
    : folder_(std::move(folder)), dataset_(dataset) {
  for (const Sample& sample : dataset.samples) ++stems_[lower_case(stem_of(sample))];
  // A folder that was already there may hold the user's images, and must stay readable as data.
  const bool is_new = !fs::is_directory(folder_);
  make_folder(folder_ / sources_folder);
  if (is_new) write_file(folder_ / not_data_mark, "");
}

std::string MapFolder::image_of(int sample) const {
  return fs::weakly_canonical(fs::absolute(dataset_.root / dataset_.samples[sample].path));
}

bool MapFolder::is_free(const std::string& file, const std::string& image) const {
  const fs::path record = folder_ / sources_folder / file;
  std::error_code ignored;
  if (!fs::exists(record, ignored)) {
    // Version 0.1.0 wrote pictures, and kept no records.
    const bool may_be_old = file.ends_with(".png") && fs::exists(folder_ / not_data_mark, ignored);
    return may_be_old || !fs::exists(folder_ / file, ignored);
  }
  return read_file(record) == image;
}

std::string MapFolder::claim_name(int sample, std::string plain, const std::string& numbered,
                                  std::span<const std::string> endings) const {
  const std::string image = image_of(sample);
  std::string name = std::move(plain);
  const auto is_taken = [&](const std::string& ending) { return !is_free(name + ending, image); };
  for (int attempt = 1; std::ranges::any_of(endings, is_taken); ++attempt)
    name = attempt == 1 ? numbered : std::format("{}-{}", numbered, attempt);
  for (const std::string& ending : endings)
    write_file(folder_ / sources_folder / (name + ending), image, Durability::later);
  return folder_ / name;
}

MapPaths MapFolder::claim(int sample, bool picture_only) const {
  const std::string stem = stem_of(dataset_.samples[sample]);
  const std::string numbered = std::format("{}-{}", sample + 1, stem);
  const std::vector<std::string> endings{".png", ".geojson", ".tif", ".probability.tif"};
  MapPaths paths{claim_name(sample, numbered, numbered, std::span(endings).first(1)) + endings[0]};
  if (picture_only) return paths;
  const std::string name = claim_name(sample, stems_.at(lower_case(stem)) > 1 ? numbered : stem,
                                      numbered, std::span(endings).subspan(1));
  return {paths.picture, name + endings[1], name + endings[2], name + endings[3]};
}

void MapFolder::keep_areas(const MapPaths& paths, std::string_view lines) {
  write_file(folder_ / sources_folder / fs::path(paths.polygons + ".areas").filename(), lines,
             Durability::later);
  has_new_areas_ = true;
}

void MapFolder::write_areas(Progress& progress) const {
  if (!has_new_areas_) return;
  // Jobs that share the folder take turns, where the file system has locks.
  const fs::path mark = folder_ / sources_folder / "areas.csv";
  if (!fs::exists(mark)) keep_aside(folder_ / "areas.csv", progress);
  const File lock(mark, File::Mode::create);
  ::flock(lock.descriptor(), LOCK_EX);
  std::string table = "path,label,tiles,share,area,unit\n";
  for (const fs::path& record :
       std::set<fs::path>(fs::directory_iterator(folder_ / sources_folder), {})) {
    if (record.extension() == ".areas" && fs::exists(folder_ / record.stem()))
      table += read_file(record);
  }
  write_file(folder_ / "areas.csv", table);
}

}  // namespace chromatex
