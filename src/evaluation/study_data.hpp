#pragma once

#include <algorithm>
#include <functional>
#include <ranges>

#include "core/fingerprint.hpp"
#include "evaluation/splits/split_plan.hpp"
#include "features/feature_table.hpp"
#include "image/alteration.hpp"

namespace chromatex {

/// The rows of a study. The table holds the rows of the plan, and then the altered rows.
struct StudyData {
  const FeatureTable& table;
  const SplitPlan& plan;
  /// A hash of the values in these rows.
  std::function<Fingerprint(const Indices& rows)> hash_of;
  std::span<const AlteredRow> altered = {};

  bool is_altered(int row) const { return row >= std::ssize(plan.labels); }
  int origin_of(int row) const {
    return is_altered(row) ? altered[row - plan.labels.size()].origin : row;
  }

  /// An altered row has the label and the group of its origin.
  Indices labels_of(std::span<const int> rows) const { return pick(plan.labels, origins_of(rows)); }
  Indices groups_of(std::span<const int> rows) const { return pick(plan.groups, origins_of(rows)); }

  /// The rows that are this kind of alteration of any of the ascending `origins`.
  Indices alterations_of(const Indices& origins, Alteration::Kind kind) const {
    Indices rows;
    for (const auto& [k, row] : std::views::enumerate(altered)) {
      if (row.alteration.kind == kind && std::ranges::binary_search(origins, row.origin)) {
        rows.push_back(static_cast<int>(plan.labels.size() + k));
      }
    }
    return rows;
  }

  /// The ascending `rows`, followed by their copies of this kind, which may be `none`.
  Indices with_copies(Indices rows, Alteration::Kind kind) const {
    rows.append_range(alterations_of(rows, kind));
    return rows;
  }

  Indices origins_of(std::span<const int> rows) const {
    Indices origins;
    for (int row : rows) origins.push_back(origin_of(row));
    return origins;
  }
};

}  // namespace chromatex
