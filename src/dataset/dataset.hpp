#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "core/files.hpp"
#include "dataset/data_options.hpp"

namespace chromatex {

enum class Side : uint8_t { unassigned, train, test };

/// One image, or one row of a feature table. Its paths are absolute, or start at the data set's
/// root. Every text but the path may be empty.
struct Sample {
  std::string path = {};
  std::string label = {};  // empty only with annotations, or if the data set has no labels
  std::string group = {};  // a sample without a group is a group of its own
  std::string mask = {};
  std::string fold = {};         // the user's own fold of cross-validation
  std::string annotations = {};  // a file that labels regions of the image
  Side side = Side::unassigned;  // unassigned for all samples, or for none
  int line = 0;                  // in the file that lists the sample, or 0

  static auto fields(auto& self) {
    return std::tie(self.path, self.label, self.group, self.mask, self.fold, self.annotations,
                    self.side, self.line);
  }
};

struct Dataset {
  fs::path root;                      // root / sample.path is the file
  std::string listing;                // the manifest or list that `line` refers to, or empty
  std::vector<Sample> samples;        // in the listing's order, or sorted by path
  std::vector<std::string> problems;  // all that stops a run, each with its line and cause
  std::vector<std::string> notes;     // sentences that bear on results, such as on ignored files
  std::vector<std::string> remarks;   // sentences on the file's form, such as on a skipped title
  std::string label_problem;          // why the labels cannot serve as classes, or empty
  size_t unlabelled = 0;              // how many of the problems are a sample without a label
};

/// Reads class folders, train/ and test/ folders, a plain folder, an Outex suite or a manifest.
/// Throws where nothing can be read. It decodes no image and does not check that listed files
/// exist, because the ranks share that work.
Dataset load_dataset(const fs::path& data, const DataOptions& options = {});

/// The given files and the images anywhere below the given folders, with their masks and without
/// labels. The root is the working folder.
Dataset list_images(std::span<const std::string> files_and_folders,
                    const DataOptions& options = {});

}  // namespace chromatex
