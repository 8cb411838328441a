#pragma once

#include <functional>

#include "extraction/row_plan.hpp"
#include "features/registry.hpp"
#include "store/feature_store.hpp"

namespace chromatex {

struct ExtractedRow {
  int row = 0;
  RowState state = RowState::missing;  // missing: its image is bad
  PixelHash pixel_hash;
  std::vector<float> values;
  std::string cause;                    // why it is not done
  std::vector<uint8_t> signature = {};  // It is stored where it is computed, and never sent.

  static auto fields(auto& self) {
    return std::tie(self.row, self.state, self.pixel_hash, self.values, self.cause);
  }
};

struct ExtractionJob {
  Indices rows;  // ascending
  /// The extractor for rows[position].
  std::function<const ColumnExtractor&(size_t position)> extractor;
  /// Turns a batch into what rank 0 needs of it, on the rank that computed it.
  std::function<std::string(std::vector<ExtractedRow>& batch)> encode;
  std::function<void(std::string_view bytes)> take;
};

/// Computes features on all ranks and threads. The largest images go first. An image is decoded
/// once for all of its tiles, or once on each rank that helps with a very large one. A
/// slide or a large scene is read by window, and all ranks share its tiles.
void extract_rows(const Context& context, const RowPlan& row_plan, const ExtractionJob& job);

/// Adds to `row_plan.bad` the images whose tiles were all left out.
void mark_fully_masked(RowPlan& row_plan, std::span<const RowState> states);

}  // namespace chromatex
