#pragma once

#include <span>

#include "extraction/row_plan.hpp"
#include "report/results.hpp"
#include "store/feature_store.hpp"

namespace chromatex {

/// A group number for each of `rows`. Rows belong together if they share a named group or a
/// picture, which covers tiles and copies.
Indices groups_among(const RowPlan& row_plan, std::span<const PixelHash> pixel_hashes,
                     const Indices& rows);

/// The data's own split, checked for what its sides share.
struct OwnSplit {
  Indices train;
  Indices test;  // without copies of training rows
  Overlap overlap;
};

OwnSplit own_split(const RowPlan& row_plan, std::span<const PixelHash> pixel_hashes,
                   const Indices& rows);

}  // namespace chromatex
