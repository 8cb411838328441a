#pragma once

#include <bit>
#include <functional>
#include <span>
#include <string>

#include "linalg/product.hpp"
#include "parallel/context.hpp"

// Sums over rows that ranks share. Their terms are whole numbers, and sums of those are exact below
// 2^53, so they are the same however the rows were divided.
namespace chromatex {

/// The factor that makes terms whole at no real loss, if their sum is at most `bound` in size.
constexpr double whole_number_scale(size_t bound) {
  return static_cast<double>(uint64_t{1} << (48 - std::bit_width(bound)));
}

/// A matrix that a pass over the rows adds to. With `lower`, only a square's lower triangle counts.
struct WholeSum {
  Matrix<double>* values;
  bool lower = false;
};

struct RowPass {
  /// Tells the passes of one step apart in the checkpoint.
  std::string name;
  size_t rows = 0;
  /// The most rows that `add` takes at a time, and a multiple of `alignment`.
  size_t block = 0;
  /// Every range starts at a multiple of this.
  size_t alignment = 1;
  /// Adds the terms of these rows to the sums.
  std::function<void(Range)> add;
};

/// The ranks divide the rows, and each ends with the totals in `sums`, which must start at 0.
/// A long pass is checkpointed part-way, and resumes on any number of ranks. Collective.
void sum_over_rows(const Context& context, const RowPass& pass, std::span<const WholeSum> sums);

/// Adds the outer product of each row with itself to the lower triangle of `sums`.
inline void add_outer_products(const Operand& rows, Matrix<double>& sums,
                               ProductOptions options = {}) {
  options.lower = true;
  add_product(rows.transposed(), rows.transposed(), sums.data(), sums.columns(), options);
}

}  // namespace chromatex
