#pragma once

#include "extraction/row_plan.hpp"
#include "parallel/timing.hpp"
#include "store/feature_store.hpp"

namespace chromatex {

/// What a store still lacks. Every rank holds the same.
struct Backlog {
  Indices rows;
  Indices want_of;             // for each of `rows`, a position in `wants`
  std::vector<Indices> wants;  // lists of parts
  static auto fields(auto& self) { return std::tie(self.rows, self.want_of, self.wants); }
};

/// The rows that are missing or fail their checksums. The ranks share the reading.
Backlog find_backlog(const Communicator& comm, const FeatureStore& store, Progress& progress);

/// Computes the backlog; rank 0 writes it, and commits every `interval` seconds. Adds the images
/// that turn out bad to `inventory.bad`.
void fill_store(const Context& context, const fs::path& path, RowPlan& row_plan,
                const std::vector<ColumnPart>& parts, const Backlog& backlog, double interval,
                Progress& progress, Timing& timing);

}  // namespace chromatex
