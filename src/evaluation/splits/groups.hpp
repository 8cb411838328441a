#pragma once

#include <span>
#include <string_view>

#include "core/disjoint_sets.hpp"
#include "core/matrix.hpp"
#include "dataset/dataset.hpp"
#include "evaluation/task.hpp"

namespace chromatex {

/// What a split may know about one row. It never sees features.
struct RowFacts {
  bool used = true;        // false for a bad image, or a tile that its mask leaves out
  int sample = 0;          // the image or table row that it comes from
  std::string_view label;  // the row's own class; empty if the data has no labels
  std::string_view group;  // as the user named it, or empty
  Side side = Side::unassigned;
  uint64_t picture = 0;        // a hash of the source image's pixels, or of a table row's values
  uint64_t content = 0;        // likewise, with the image's mask
  int copy_set = -1;           // the same for near copies; -1 if they were not looked for
  std::string_view path = {};  // names a group that the user did not name
  std::string_view fold = {};  // the user's own fold, or empty
  /// With annotations, the polygon or connected region that gave the tile its label. It is
  /// numbered within the image, and is -1 otherwise.
  int region = -1;
};

/// A group number for each of `rows`. Rows belong together if they share a named group or a
/// picture, which covers tiles and equal table rows, or if they are near copies.
Indices groups_among(std::span<const RowFacts> facts, const Indices& rows);

/// The splits that the user gave, checked for what their sides share.
struct OwnSplits {
  std::vector<Indices> train;
  std::vector<Indices> test;  // without copies and near copies of training rows
  Overlap overlap;
};

/// Holds out each of the parts `tested` in turn. `parts` gives the part of every row.
OwnSplits own_splits(std::span<const RowFacts> facts, const Indices& rows, const Indices& parts,
                     const Indices& tested);

}  // namespace chromatex
