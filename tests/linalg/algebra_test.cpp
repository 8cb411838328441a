#include <rapidcheck.h>

#include <cmath>
#include <numbers>

#include "linalg/cholesky.hpp"
#include "linalg/neighbours.hpp"
#include "linalg/principal_axes.hpp"
#include "linalg/product.hpp"
#include "linalg/rows.hpp"
#include "parallel/threads.hpp"
#include "support/random_matrix.hpp"
#include "support/support.hpp"

namespace chromatex {
namespace {

using testing::DoubleNear;
using testing::Pointwise;

std::vector<double> all_of(const Matrix<double>& matrix) {
  return {matrix.values().begin(), matrix.values().end()};
}

TEST(Product, MatchesPlainLoopsOnEveryTarget) {
  const auto a = normal_matrix<float>(1100, 397, 1);
  const auto b = normal_matrix<double>(205, 1100, 2);
  Matrix<double> expected(397, 205);
  for (size_t k = 0; k < 1100; ++k) {
    for (size_t i = 0; i < 397; ++i) {
      for (size_t j = 0; j < 205; j += 1 + i % 7) expected(i, j) += a(k, i) * b(j, k);
    }
  }
  on_every_simd_target([&] {
    for (bool single : {false, true}) {
      const Matrix<double> found = product(Operand(a).transposed(), b, {.single = single});
      for (size_t i = 0; i < 397; ++i) {
        for (size_t j = 0; j < 205; j += 1 + i % 7)
          ASSERT_NEAR(found(i, j), expected(i, j), single ? 1e-3 : 1e-11);
      }
    }
  });
}

TEST(Product, AnEntryDependsOnItsTwoRowsAlone) {
  const auto a = normal_matrix<float>(500, 700, 3);
  const int before = thread_count();
  set_thread_count(3);
  const Matrix<double> whole = product(a, a, {.lower = true, .single = true});
  set_thread_count(before);
  EXPECT_EQ(whole(431, 17), product(Operand(a).part(431, 0, 1, 700), Operand(a).part(17, 0, 1, 700),
                                    {.single = true})(0, 0));
}

TEST(Cholesky, SolvesASingularSystemWithItsRidge) {
  for (size_t size : {1, 64, 65, 200}) {
    const auto x = normal_matrix<double>(size, 40, size);
    const auto right = normal_matrix<double>(3, size, 5);
    Matrix<double> system = product(x, x);
    Matrix<double> gram = product(x, x, {.lower = true});
    const Matrix<double> solution = solve_ridged(gram, 0.01, right);
    for (size_t i = 0; i < size; ++i) system(i, i) += 0.01;
    EXPECT_THAT(all_of(product(solution, system)), Pointwise(DoubleNear(1e-8), all_of(right)));
  }
}

TEST(Cholesky, MixturesAreOrthonormalAndStopAtTheRank) {
  const auto x = normal_matrix<double>(9, 4, 6);
  const Matrix<double> mixtures = orthonormal_mixtures(product(x, x));
  ASSERT_EQ(mixtures.rows(), 4);
  const Matrix<double> basis = product(mixtures, Operand(x).transposed());
  Matrix<double> identity(4, 4);
  for (size_t i = 0; i < 4; ++i) identity(i, i) = 1;
  EXPECT_THAT(all_of(product(basis, basis)), Pointwise(DoubleNear(1e-10), all_of(identity)));
}

// Cosines are orthonormal, so these matrices have known axes, with singular values 100 / k.
TEST(PrincipalAxes, AreTheKnownOnesAndStopAtTheRank) {
  const auto cosines = [](size_t count, size_t size, double power) {
    Matrix<double> waves(size, count);
    for (size_t at = 0; at < size; ++at) {
      for (size_t k = 1; k <= count; ++k) {
        waves(at, k - 1) = std::pow(100.0 / k, power) * std::sqrt(2.0 / size) *
                           std::cos(std::numbers::pi * k * (at + 0.5) / size);
      }
    }
    return waves;
  };
  for (const auto [rows, columns, rank] : {std::array<size_t, 3>{300, 500, 299},
                                           {500, 300, 299},
                                           {300, 500, 20},
                                           {500, 300, 20},
                                           {100, 90, 80}}) {
    const Matrix<double> exact = product(cosines(rank, rows, 1), cosines(rank, columns, 0));
    Matrix<float> values(rows, columns);
    std::ranges::copy(exact.values(), values.data());
    Progress silent;
    const auto read = [&](Range range) { return row_range(values, range.begin, range.end); };
    const Matrix<double> axes =
        principal_axes({Communicator::solo(), silent}, {rows, columns, read}, 64);
    ASSERT_EQ(axes.rows(), std::min<size_t>(rank, 64));
    const Matrix<double> overlaps =
        product(axes, Operand(cosines(axes.rows(), columns, 0.5)).transposed());
    for (size_t k = 0; k < axes.rows(); ++k) {
      EXPECT_NEAR(std::abs(overlaps(k, k)), 1, 1e-3) << rows << " x " << columns << ", axis " << k;
    }
  }
}

// Few distinct values far from the origin: many ties, and the worst case for the screen.
TEST(Neighbours, AreExactWithTiesToTheLowerRowOnEveryTarget) {
  on_every_simd_target([] {
    EXPECT_TRUE(rc::check([] {
      const size_t columns = *rc::gen::inRange(0, 40);
      const auto offset = *rc::gen::element(0.0F, 1000.0F);
      RandomStream random(*rc::gen::arbitrary<uint64_t>(), "points");
      Matrix<float> index(1 + random.below(150), columns);
      Matrix<float> queries(1 + random.below(20), columns);
      for (Matrix<float>* points : {&index, &queries}) {
        for (float& value : points->values()) value = offset + float(random.below(3));
      }
      const size_t count = 1 + random.below(25);
      const Matrix<Neighbour> found = nearest_squared(queries, index, count);
      for (size_t q = 0; q < queries.rows(); ++q) {
        std::vector<Neighbour> expected;
        for (size_t row = 0; row < index.rows(); ++row) {
          Neighbour& pair = expected.emplace_back(Neighbour{0, int(row)});
          for (size_t c = 0; c < columns; ++c)
            pair.distance += (queries(q, c) - index(row, c)) * (queries(q, c) - index(row, c));
        }
        std::sort(expected.begin(), expected.end());
        expected.resize(std::min(count, index.rows()));
        RC_ASSERT(
            std::equal(expected.begin(), expected.end(), found.row(q).begin(), found.row(q).end()));
      }
    }));
  });
}

}  // namespace
}  // namespace chromatex
