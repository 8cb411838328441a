#pragma once

#include <map>

#include "dataset/dataset.hpp"
#include "parallel/progress.hpp"

namespace chromatex {

/// The files of one image's map. Those that it does not get are empty.
struct MapPaths {
  std::string picture = {};
  std::string polygons = {};
  std::string classes = {};
  std::string probabilities = {};
  static auto fields(auto& self) {
    return std::tie(self.picture, self.polygons, self.classes, self.probabilities);
  }
};

/// Names the maps in a folder. The folder records which image each map is of, so that no map
/// replaces that of another image, even one from another run, and none replaces a user's file.
class MapFolder {
 public:
  /// Makes the folder.
  MapFolder(fs::path folder, const Dataset& dataset);

  /// Chooses the names for a sample, and records them.
  MapPaths claim(int sample, bool picture_only) const;
  /// Records a map's lines of areas.csv.
  void keep_areas(const MapPaths& paths, std::string_view lines);
  /// Writes areas.csv, if this run added to it. It covers the maps of earlier runs too.
  void write_areas(Progress& progress) const;

 private:
  /// The first of `plain`, `numbered`, `numbered`-2, ... that is free with all of `endings`.
  std::string claim_name(int sample, std::string plain, const std::string& numbered,
                         std::span<const std::string> endings) const;
  bool is_free(const std::string& file, const std::string& image) const;
  std::string image_of(int sample) const;

  fs::path folder_;
  const Dataset& dataset_;
  std::map<std::string, int> stems_;  // how many samples have each, in lower case
  bool has_new_areas_ = false;
};

}  // namespace chromatex
