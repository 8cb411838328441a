#pragma once

#include <map>

#include "extraction/row_plan.hpp"
#include "models/predictor.hpp"
#include "store/feature_store.hpp"

namespace chromatex {

struct RowMatch {
  RowState state = RowState::missing;
  Match match = {};  // It is empty unless the row is done.
  PixelHash pixel_hash = {};
  std::vector<uint8_t> signature = {};

  static auto fields(auto& self) {
    return std::tie(self.state, self.match, self.pixel_hash, self.signature);
  }
};

/// Turns matches into records of one size. A record's checksum also covers the model and the row's
/// pixels, so a torn or stale record never passes.
class RowCoder {
 public:
  /// `largest` is a row with all of its lists at full length.
  RowCoder(const RowPlan& row_plan, const Fingerprint& model, const RowMatch& largest);

  const RowPlan& row_plan() const { return *row_plan_; }
  const Fingerprint& key() const { return key_; }
  size_t depth() const { return depth_; }
  size_t size() const { return size_; }
  std::string encode(size_t row, const RowMatch& match) const;
  bool is_sound(size_t row, std::string_view record) const;
  static RowMatch decode(std::string_view record);

 private:
  uint64_t checksum(size_t row, std::string_view body) const;

  const RowPlan* row_plan_;
  size_t depth_;
  size_t size_;
  Fingerprint key_;
  bool has_signatures_;
};

/// The records of all rows, on rank 0. In `folder`, which outlasts a kill, each image of many tiles
/// has a file, and the other rows share one. Without a folder, the records stay in memory while
/// they fit in `memory`, and otherwise go to a temporary file.
class MatchStore {
 public:
  MatchStore(const RowCoder& coder, fs::path folder, size_t memory);

  /// Takes up the records of an earlier run, and returns the rows that still lack one.
  Indices resume();
  /// `records` holds one record for each of `rows`.
  void put(std::span<const int> rows, std::string_view records);
  RowMatch get(size_t row) const;
  std::span<const RowState> states() const { return states_; }
  void discard();

 private:
  bool has_own_file(int sample) const;
  fs::path path_of(int sample) const;
  /// The rows that share a file, or the memory, with this one.
  Range rows_in_same_file(size_t row) const;
  /// Null for a row that is in memory.
  const File* file_of(size_t row) const;
  std::string_view record(size_t row) const;

  RowCoder coder_;
  fs::path folder_;
  std::vector<RowState> states_;
  std::string memory_;
  std::optional<File> common_;        // for the images without a file of their own
  fs::path common_path_;              // empty if that file is temporary
  mutable std::map<int, File> open_;  // by sample
  mutable Range buffered_;
  mutable std::string buffer_;
};

}  // namespace chromatex
