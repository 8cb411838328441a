#pragma once

#include "linalg/moments.hpp"

namespace chromatex {

/// A matrix X that is read a block of rows at a time. Its columns have a mean square of at most 1.
struct StreamedMatrix {
  size_t rows = 0;
  size_t columns = 0;
  std::function<Matrix<float>(Range rows)> read;

  bool is_wide() const { return rows < columns; }
  /// Whether its Gram matrix is costly enough for single precision to matter.
  bool has_large_gram() const { return std::min(rows, columns) > 256; }
};

/// The smaller of a matrix's two Gram matrices.
struct Gram {
  /// The lower triangle of X X^T for a wide matrix, else of X^T X.
  Matrix<double> lower;
  /// X itself if it is wide, when it is smaller than X^T X would be. Otherwise empty.
  Matrix<float> wide;

  bool is_wide() const { return wide.rows() > 0; }
};

/// The ranks share the rows of a tall matrix, and none holds more than a block. `name` is that of
/// the RowPass. Collective.
Gram smaller_gram(const Context& context, const std::string& name, const StreamedMatrix& x,
                  bool single);

}  // namespace chromatex
