#include "models/block_metric.hpp"

#include <rapidcheck.h>

#include "features/registry.hpp"
#include "support/plain_blocks.hpp"
#include "support/support.hpp"

namespace chromatex {
namespace {

using testing::ElementsAre;

Indices unit_columns(const std::vector<Column>& table) {
  Indices columns;
  for (const FeatureUnit& unit : feature_units(table, true)) columns.push_back(unit.column);
  return columns;
}

TEST(FeatureUnits, AreColumnsUnderOtherMetrics) {
  const auto units = feature_units(mixed_block_columns(), false);
  ASSERT_EQ(units.size(), mixed_block_columns().size());
  for (int column : first_indices(units.size()))
    EXPECT_THAT(units[column].needs, ElementsAre(column));
}

TEST(FeatureUnits, BringTheCentroidAndTheLowerBins) {
  const auto units = feature_units(mixed_block_columns(), true);
  ASSERT_EQ(units.size(), mixed_block_columns().size() - 6);
  EXPECT_THAT(units[1].needs, ElementsAre(3, 4, 5, 7));
  EXPECT_THAT(units[4].needs, ElementsAre(8, 9, 10));
  EXPECT_EQ(units[6].block, Block::statistics);
  EXPECT_EQ(units.back().block, Block::other);
}

TEST(FeatureUnits, MakeDoWithTheColumnsThatATableHas) {
  const std::vector<std::string> names{"ns/histogram/s12/r/b7", "ns/dcd/s1/k0/g",
                                       "ns/histogram/s12/r/b2", "ns/dcd/s1/k0/share",
                                       "ns/dcd/s2/k0/r",        "ns/histogram/s12/r/bad"};
  const auto units = feature_units(find_columns(names), true);
  EXPECT_THAT(unit_columns(find_columns(names)), ElementsAre(0, 2, 3, 4, 5));
  EXPECT_THAT(units[0].needs, ElementsAre(0, 2));
  EXPECT_THAT(units[1].needs, ElementsAre(2));
  EXPECT_THAT(units[2].needs, ElementsAre(1, 3));
  EXPECT_EQ(units[3].block, Block::other);
  EXPECT_EQ(units[4].block, Block::other);
}

void expect_plain_blocks(size_t rows, const Indices& chosen, double tolerance) {
  const Matrix<float> train = mixed_block_rows(rows, 1);
  const Matrix<float> queries = mixed_block_rows(19, 2);
  const PlainBlocks plain(train, chosen);
  const BlockMetric metric = BlockMetric::fit(train, mixed_block_columns(), chosen);
  const Matrix<float> distances = metric.distances(metric.embed(queries), metric.embed(train));
  for (size_t query = 0; query < queries.rows(); ++query) {
    for (size_t row = 0; row < rows; ++row) {
      const double expected = plain(queries.row(query), train.row(row));
      ASSERT_NEAR(distances(query, row), expected, tolerance * expected);
    }
  }
}

TEST(BlockMetric, FollowsItsDefinitionOnEveryTarget) {
  on_every_simd_target([] {
    expect_plain_blocks(37, unit_columns(mixed_block_columns()), 1e-5);
    expect_plain_blocks(37, {10, 7, 13}, 1e-5);
  });
}

TEST(BlockMetric, SampledMeansAreCloseToTheTrueOnes) {
  expect_plain_blocks(150, unit_columns(mixed_block_columns()), 0.03);
}

TEST(BlockMetric, DistanceDependsOnItsTwoPointsAlone) {
  EXPECT_TRUE(rc::check([] {
    const Matrix<float> rows = mixed_block_rows(*rc::gen::inRange(1, 90), *rc::gen::inRange(0, 99));
    const BlockMetric metric =
        BlockMetric::fit(rows, mixed_block_columns(), unit_columns(mixed_block_columns()));
    const Matrix<float> points = metric.embed(rows);
    const size_t query = *rc::gen::inRange<size_t>(0, rows.rows());
    Matrix<float> alone(1, metric.dimensions());
    std::ranges::copy(points.row(query), alone.data());
    const Matrix<float> all = metric.distances(points, points);
    RC_ASSERT(all(query, query) == 0);
    RC_ASSERT(std::ranges::equal(metric.distances(alone, points).values(), all.row(query)));
    RC_ASSERT(std::ranges::equal(metric.distances(points, alone).values(), all.row(query)));
  }));
}

TEST(BlockMetric, StaysFiniteOnConstantAndHugeValues) {
  Matrix<float> rows = mixed_block_rows(5, 1);
  for (size_t row = 0; row < rows.rows(); ++row) rows(row, 12) = rows(row, 13) = 1;
  const BlockMetric metric =
      BlockMetric::fit(rows, mixed_block_columns(), unit_columns(mixed_block_columns()));
  std::ranges::fill(rows.row(0), 3e38F);
  std::ranges::fill(rows.row(1), -3e38F);
  const Matrix<float> distances = metric.distances(metric.embed(rows), metric.embed(rows));
  for (float distance : distances.values()) EXPECT_TRUE(std::isfinite(distance) && distance >= 0);
}

TEST(BlockMetric, LoadsWhatItSavedAndRefusesDamage) {
  const Matrix<float> rows = mixed_block_rows(20, 1);
  const BlockMetric metric = BlockMetric::fit(rows, mixed_block_columns(), Indices{6, 11, 21});
  const Record saved = metric.save();
  const BlockMetric loaded = BlockMetric::load(saved, rows.columns());
  const Matrix<float> points = metric.embed(rows);
  EXPECT_EQ(loaded.embed(rows), points);
  EXPECT_EQ(loaded.distances(points, points), metric.distances(points, points));

  refusal([&] { BlockMetric::load(saved, 21); });
  for (const auto& field : saved) {
    Record missing = saved, shorter = saved, not_finite = saved;
    missing.erase(field.first);
    shorter[field.first].pop_back();
    not_finite[field.first][0] = NAN;
    for (const Record& damaged : {missing, shorter, not_finite}) {
      EXPECT_THAT(refusal([&] { BlockMetric::load(damaged, rows.columns()); }),
                  testing::HasSubstr("damaged"));
    }
  }
}

}  // namespace
}  // namespace chromatex
