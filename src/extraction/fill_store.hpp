#pragma once

#include "extraction/row_plan.hpp"
#include "parallel/context.hpp"
#include "store/feature_store.hpp"

namespace chromatex {

/// What a store still lacks. Every rank holds the same.
struct Backlog {
  Indices rows;
  /// Lists of the parts that rows lack. A row with an empty list lacks only its signature.
  std::vector<Indices> part_lists;
  Indices list_of_row;   // for each of `rows`, a position in `part_lists`
  bool damaged = false;  // Some row is marked as finished, but fails its checksums.

  static auto fields(auto& self) {
    return std::tie(self.rows, self.part_lists, self.list_of_row, self.damaged);
  }
};

/// The rows that are missing or fail their checksums. The ranks share the reading.
Backlog find_backlog(const Communicator& comm, const FeatureStore& store);

/// What a job has added to its stores, as rank 0 counts it.
struct FillCount {
  size_t images = 0;
  double seconds_saving = 0;
};

struct FillJob {
  fs::path path;
  const StoreHeader& header;
  const std::vector<ColumnPart>& parts;
  const Backlog& backlog;
  double commit_interval = 0;  // in seconds
};

/// Computes the backlog. Each rank writes and commits its own rows, also when the job is stopped.
/// Adds the images that turn out bad to `row_plan.bad`.
void fill_store(const Context& context, const FillJob& job, RowPlan& row_plan, FillCount& count);

}  // namespace chromatex
