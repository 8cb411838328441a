#include <Eigen/Eigenvalues>
#include <cmath>

#include "core/random.hpp"
#include "linalg/cholesky.hpp"
#include "linalg/principal_axes.hpp"
#include "parallel/shared_work.hpp"

namespace chromatex {
namespace {

Matrix<double> orthonormal_rows(const Matrix<double>& rows, bool single) {
  return product(orthonormal_mixtures(product(rows, rows)), Operand(rows).transposed(),
                 {.single = single});
}

/// Orthonormal rows that span at least the `count` leading eigenvectors, by subspace iteration.
/// With twice as many rows as are wanted, each round cuts the error by lambda(2 count) over
/// lambda(count).
Matrix<double> leading_subspace(const Matrix<double>& gram, size_t count, bool single) {
  const size_t size = gram.rows();
  Matrix<double> basis(std::min(size, 2 * count), size);
  if (basis.rows() == size) {
    for (size_t i = 0; i < size; ++i) basis(i, i) = 1;
    return basis;
  }
  // The shift keeps weak directions above the rank threshold of orthonormal_rows().
  double shift = 0;
  for (size_t i = 0; i < size; ++i) shift += 1e-4 * gram(i, i);
  RandomStream random(0, "principal axes");
  for (double& value : basis.values()) value = random.uniform(-1, 1);
  for (int round = 0; round < 16; ++round) {
    throw_if_stopped();
    Matrix<double> next = basis;
    for (double& value : next.values()) value *= shift;
    add_product(basis, gram, next.data(), size, {.single = single});
    basis = orthonormal_rows(next, single);
  }
  return orthonormal_rows(basis, false);
}

Matrix<double> leading_axes(Gram smaller, size_t columns, size_t count, bool single) {
  Matrix<double>& gram = smaller.lower;
  for (size_t i = 0; i < gram.rows(); ++i) {
    for (size_t j = 0; j < i; ++j) gram(j, i) = gram(i, j);
  }
  const Matrix<double> basis = leading_subspace(gram, count, single);
  const auto size = static_cast<Eigen::Index>(basis.rows());
  if (size == 0) return {0, columns};
  const Matrix<double> reduced = product(product(basis, gram), basis);
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(
      Eigen::Map<const Eigen::MatrixXd>(reduced.data(), size, size));
  const Eigen::VectorXd& values = solver.eigenvalues();  // rising
  const double rounding = (single ? 1e-6 : 1e-10) * values[size - 1];
  const size_t rank = (values.array() > std::max(0.0, rounding)).count();
  Matrix<double> mixtures(std::min(count, rank), size);
  for (size_t axis = 0; axis < mixtures.rows(); ++axis) {
    const Eigen::Index which = size - 1 - static_cast<Eigen::Index>(axis);
    const double strength = std::sqrt(values[which]);
    // A wide matrix gives left singular vectors u; the axis is X^T u / strength.
    const double scale = 1 / (std::sqrt(strength) * (smaller.is_wide() ? strength : 1));
    for (Eigen::Index i = 0; i < size; ++i) {
      mixtures(axis, i) = scale * solver.eigenvectors()(i, which);
    }
  }
  Matrix<double> vectors = product(mixtures, Operand(basis).transposed());
  if (!smaller.is_wide()) return vectors;
  return product(vectors, Operand(smaller.wide).transposed(), {.single = single});
}

}  // namespace

Matrix<double> principal_axes(const Context& context, const StreamedMatrix& rows, size_t count) {
  const bool single = rows.has_large_gram();
  Gram gram = smaller_gram(context, "principal axes", rows, single);
  return agreed(context.comm,
                [&] { return leading_axes(std::move(gram), rows.columns, count, single); });
}

}  // namespace chromatex
