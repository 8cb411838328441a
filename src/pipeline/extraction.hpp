#pragma once

#include "pipeline/inventory.hpp"
#include "pipeline/timing.hpp"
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
Backlog find_backlog(const Team& team, const FeatureStore& store, Monitor& monitor);

/// Computes the backlog; rank 0 writes it, and commits every `interval` seconds. Adds the images
/// that turn out bad to `inventory.bad`.
void fill_store(const Team& team, const fs::path& path, Inventory& inventory,
                const std::vector<ColumnPart>& parts, const Backlog& backlog, double interval,
                Monitor& monitor, Timing& timing);

}  // namespace chromatex
