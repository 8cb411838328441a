#pragma once

#include <functional>
#include <span>
#include <vector>

#include "features/feature_table.hpp"
#include "parallel/communicator.hpp"

namespace chromatex {

/// This rank's share of the candidate columns, on a split's training rows. The searches on those
/// rows and on their folds use one share. It holds as many rows as its memory allows, and reads the
/// others from the table whenever they are needed.
class ColumnShare {
 public:
  /// `candidates` are ascending table columns. `memory` is the rank's whole budget in bytes.
  ColumnShare(const Communicator& ranks, const FeatureTable& table, Indices rows,
              const Indices& candidates, size_t memory);

  /// Collective: holds the rows that fit beside `reserved` bytes. Each is read whole by one rank,
  /// which sends every other rank its share.
  void load(size_t reserved);

  /// The share's positions in the candidates.
  Range range() const { return comm.share(candidates_.size()); }
  size_t memory() const { return memory_; }

  /// Calls `visit` with a pointer to the share's values in each of `rows`, a block of rows at a
  /// time and in order. `first` is the block's position in `rows`.
  using Visit = std::function<void(size_t first, std::span<const float* const> values)>;
  void for_each_block(std::span<const int> rows, const Visit& visit) const;

  /// FeatureTable::read(), from memory where the share has the values.
  Matrix<float> read(std::span<const int> rows, std::span<const int> columns) const;

  const Communicator comm;
  /// The features that the latest search chose. The next one fetches them together at its start,
  /// which changes its speed and nothing else.
  Indices likely_winners;

 private:
  const float* held_row(size_t row) const { return row < held_.size() ? held_[row] : nullptr; }
  /// Collective: the share's values in these rows.
  Matrix<float> exchange(std::span<const int> rows) const;

  const FeatureTable& table_;
  Indices rows_;
  Indices candidates_;
  Indices columns_;  // of the share
  size_t memory_;
  std::vector<Matrix<float>> blocks_;  // the first held_count_ of rows_
  size_t held_count_ = 0;
  std::vector<const float*> held_;  // by table row
};

}  // namespace chromatex
