#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "core/matrix.hpp"
#include "parallel/communicator.hpp"

namespace chromatex {

/// Writes column c of the row-major `piece` to out + c * stride.
void transpose(const float* piece, size_t height, size_t width, float* out, size_t stride);

/// A feature's values, and what standardises them: (value - mean) * scale has unit length.
struct ScaledColumn {
  const float* values = nullptr;
  double mean = 0;
  double scale = 0;  // 0 for a constant feature
};

/// A standardised feature about its mean and about its class means, and where its products go.
struct Probe {
  const double* about_mean;
  const double* about_class;
  double* total;
  double* within;
};

/// Sets the probe's total[c] and within[c] to its products with columns[c]. Arrays are aligned, and
/// `rows` is a multiple of 16. A product depends on its two features alone.
void cross_products(std::span<const ScaledColumn> columns, const Probe& probe, size_t rows);

/// For each column c in `run`, adds rows[r][c] - origins[c] to sums[c], and its square to
/// squares[c], one row after another.
void add_deviations(std::span<const float* const> rows, const double* origins, Range run,
                    double* sums, double* squares);

/// For each column c in `run`, adds weights(k, r) * (rows[r][c] - means[c]) to sums(k, c), one row
/// after another. `run` starts at a multiple of panel_width, and `means` and `sums` end at one.
void add_weighted_rows(const Matrix<double>& weights, std::span<const float* const> rows,
                       const double* means, Range run, Matrix<double>& sums);
void add_weighted_rows(const Matrix<double>& weights, std::span<const double* const> rows,
                       const double* means, Range run, Matrix<double>& sums);

/// One row of the Cholesky factor L of the subset's total scatter T, and of a factor F that is
/// applied to the within-class scatter W. For Wilks' criterion F is W's own Cholesky factor. For
/// the trace criterion F is L, and `whitened` is the row of inverse(L) W inverse(L)', with its
/// diagonal.
struct Pivot {
  std::vector<double> total;
  std::vector<double> within;
  std::vector<double> whitened;
  double total_scale = 0;  // 1 / the diagonal element
  double within_scale = 0;
};

/// A feature of the subset, with its rows of T and W over all the targets of an elimination.
struct EliminationStep {
  const Pivot* pivot;
  const double* total;
  const double* within;
};

/// Targets are eliminated in panels of this many. A panel is a row of the targets' residual total
/// scatter, a row of their residual within-class scatter, and two rows of factors for each step.
constexpr size_t panel_width = 32;

/// Applies the steps from `first_step` on to the panel whose first target is `first_target`.
void eliminate(std::span<const EliminationStep> steps, size_t first_step, size_t first_target,
               double* panel);

}  // namespace chromatex
