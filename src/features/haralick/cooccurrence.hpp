#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "image/colour/colour_levels.hpp"
#include "image/image.hpp"

namespace chromatex {

/// Cell (i, j) counts pixels at level i of `centre` that have, among their 8 neighbours at
/// `distance`, one at level j of `neighbour`.
struct MatrixKey {
  int distance = 1;
  Component centre{};
  Component neighbour{};
  auto operator<=>(const MatrixKey&) const = default;  // NOLINT(modernize-use-nullptr)
};

/// The levels first .. end - 1.
struct LevelRange {
  int first = 0;
  int end = 0;
};

/// Cells from one row of a matrix to the next. Long rows are padded, or they would crowd into a few
/// of the cache's sets.
constexpr size_t row_stride(int levels) { return levels % 128 == 0 ? levels + 16 : levels; }

/// A view of counts that sum to less than 2^31. Cells outside the two ranges are 0.
struct CountMatrix {
  /// This many zeros follow the last cell, so that vectors may read past it.
  static constexpr size_t slack = 32;

  const uint32_t* cells = nullptr;
  int levels = 0;
  LevelRange rows;
  LevelRange columns;

  const uint32_t* row(int level) const { return cells + level * row_stride(levels); }
};

/// The counts so far. One object can serve image after image, and keeps its memory.
struct RunningCounts {
  std::vector<uint32_t> cells;        // [matrix][centre level][neighbour level]
  std::vector<uint32_t> marginals;    // [source][level]: pairs whose centre has that level
  std::vector<uint32_t> pairs;        // [source]
  std::vector<CountMatrix> matrices;  // empty until the counts are complete
};

/// Counts several matrices of one level count in one pass over an image.
class CooccurrenceCounter {
 public:
  /// Distances up to this can share a pass.
  static constexpr int near = 8;

  /// `names` are distinct. Their distances are all near, or all the same.
  CooccurrenceCounter(std::span<const MatrixKey> names, int levels, Illuminant illuminant);

  /// The matrices, in the order of the names; they point into `counts`. Refuses an image smaller
  /// than the neighbourhood, and a mask that leaves no pair.
  std::span<const CountMatrix> count(const ImageView& image, RunningCounts& counts) const;

  struct CentrePlane {
    size_t matrix;
    size_t plane;  // of the centre pixels
  };
  /// A plane at a distance, with the matrices that take their neighbours from it.
  struct Source {
    size_t plane;
    int distance;
    std::vector<CentrePlane> centres;
  };

 private:
  struct SourcePair {
    size_t centre;  // both are positions in sources_
    size_t neighbour;
  };

  void clear(RunningCounts& counts) const;
  void complete(RunningCounts& counts, const uint8_t* implied) const;

  std::vector<Component> components_;
  Quantiser quantiser_;
  std::vector<Source> sources_;  // by distance
  std::vector<SourcePair> source_pairs_;
  int farthest_ = 1;
};

}  // namespace chromatex
