#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "core/files.hpp"

namespace chromatex {

enum class Side : uint8_t { unassigned, train, test };

/// One image, or one row of a feature table.
struct Sample {
  std::string path;              // relative to the data set's root unless the user gave it absolute
  std::string label;             // empty only if the whole data set has no labels
  std::string group;             // empty: a group of its own
  std::string mask;              // a path as above, or empty
  Side side = Side::unassigned;  // unassigned for all samples, or for none
  int line = 0;                  // in the file that lists it, or 0

  static auto fields(auto& self) {
    return std::tie(self.path, self.label, self.group, self.mask, self.side, self.line);
  }
};

struct Dataset {
  fs::path root;                      // root / sample.path is the file
  std::string listing;                // the manifest or list that `line` refers to, or empty
  std::vector<Sample> samples;        // in the listing's order, or sorted by path
  std::vector<std::string> problems;  // all that stops a run, each with its line and cause
  std::vector<std::string> notes;     // what the user should know, such as ignored files
  size_t unlabelled = 0;              // how many of the problems are a sample without a label
};

/// Reads class folders, train/ and test/ folders, a plain folder, an Outex suite or a manifest.
/// Throws where nothing can be read. It opens no image and does not check that listed files
/// exist: the ranks share that work.
Dataset load_dataset(const fs::path& data);

/// The given files, and the images anywhere below the given folders, as paths from the working
/// folder.
std::vector<std::string> list_images(std::span<const std::string> files_and_folders);

}  // namespace chromatex
