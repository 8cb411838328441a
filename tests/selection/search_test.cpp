#include "selection/search.hpp"

#include <rapidcheck.h>

#include <map>
#include <set>

#include "models/feature_units.hpp"
#include "selection/problems.hpp"
#include "support/support.hpp"

namespace chromatex {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::UnorderedElementsAreArray;

/// The first of the best `subsets`.
Subset plain_best(const TestProblem& problem, const SelectionOptions& options,
                  const std::vector<Indices>& subsets) {
  Subset best{barred, {}};
  for (const Indices& subset : subsets) {
    const double score = problem.plain_score(subset, options);
    if (score > best.score + tie) best = {score, subset};
  }
  return best;
}

/// SFS or SFFS that scores every subset from nothing.
std::map<size_t, Subset> plain_search(const TestProblem& problem, const SelectionOptions& options) {
  std::map<size_t, Subset> path;
  const auto improves = [&](const Subset& subset) {
    const auto [old, added] = path.emplace(subset.features.size(), subset);
    if (!added && subset.score <= old->second.score + tie) return false;
    old->second = subset;
    return true;
  };
  Indices subset = problem.forced;
  if (!subset.empty()) improves(plain_best(problem, options, {subset}));
  while (std::ssize(subset) < options.max_features) {
    std::vector<Indices> larger;
    for (const FeatureUnit& unit : feature_units(problem.columns, options.blocks)) {
      const auto over_limit = [&](int chosen) {
        return chosen == unit.column ||
               (options.max_correlation < 1 &&
                std::abs(problem.correlation(chosen, unit.column)) >= options.max_correlation);
      };
      if (std::ranges::none_of(subset, over_limit))
        larger.emplace_back(subset).push_back(unit.column);
    }
    if (larger.empty()) break;
    Subset next = plain_best(problem, options, larger);
    improves(next);
    do {
      subset = next.features;
      if (options.search == SearchKind::sfs || subset.size() <= 2) break;
      std::vector<Indices> smaller;
      for (int out : std::set(subset.begin() + problem.forced.size(), subset.end())) {
        std::erase(smaller.emplace_back(subset), out);
      }
      next = plain_best(problem, options, smaller);
    } while (improves(next));
  }
  return path;
}

void expect_path(const Selection& selection, const std::map<size_t, Subset>& expected) {
  ASSERT_EQ(selection.path.size(), expected.size());
  for (const auto& [score, features] : selection.path.subsets()) {
    EXPECT_EQ(features, expected.at(features.size()).features);
    EXPECT_NEAR(score, expected.at(features.size()).score, 1e-10);
  }
}

void expect_plain_searches(const TestProblem& problem, SelectionOptions options) {
  for (SearchKind search : {SearchKind::sfs, SearchKind::sffs}) {
    options.search = search;
    const auto expected = plain_search(problem, options);
    on_every_simd_target([&] { expect_path(problem.select(options), expected); });
  }
}

TEST(SequentialSearch, AgreesWithPlainSearchesOnEveryTarget) {
  for (CriterionKind criterion : all_criteria) {
    SCOPED_TRACE(int(criterion));
    SelectionOptions options = options_for(SearchKind::sfs, criterion, 7, 0.65);
    expect_plain_searches(random_problem(70, 13, 1), options);
    TestProblem problem = block_problem(35, 2);
    problem.forced = {13, 7};
    options.blocks = true;
    expect_plain_searches(problem, options);
  }
}

// Values of 0, 1 and 2 give exact distances, and ties everywhere. Groups leave some queries fewer
// rows than the depth, or none.
TEST(NeighbourCriteria, BreakTiesAndCountShortListsByDefinition) {
  EXPECT_TRUE(rc::check([] {
    const size_t rows = *rc::gen::inRange(3, 45);
    TestProblem problem = random_problem(rows, 4, *rc::gen::inRange(0, 1000));
    for (float& value : problem.values.values())
      value = std::clamp(std::round(value + 1), 0.F, 2.F);
    std::ranges::fill(problem.values.row(0), 0.0F);
    std::ranges::fill(problem.values.row(1), 2.0F);
    const int group_size = *rc::gen::inRange(1, 30);
    for (int& group : problem.groups) group /= group_size;
    SelectionOptions options = options_for(SearchKind::sffs, CriterionKind::precision, 4);
    options.top = *rc::gen::inRange(1, 25);
    const auto expected = plain_search(problem, options);
    on_every_simd_target([&] { expect_path(problem.select(options), expected); });
    RC_ASSERT(!testing::Test::HasFailure());
  }));
}

TEST(NeighbourCriteria, ScoreManyRowsWithoutMirroring) {
  TestProblem problem = random_problem(2100, 3, 1);
  problem.forced = {0, 2};
  const SelectionOptions options = options_for(SearchKind::sfs, CriterionKind::knn, 3);
  expect_path(problem.select(options), plain_search(problem, options));
}

TEST(SequentialSearch, RemovesTwiceAndNeverCycles) {
  const std::map<std::set<int>, double> scores{
      {{0}, 1},       {{0, 1}, 2},       {{2, 3}, 2.5},       {{0, 1, 2}, 3},
      {{1, 2, 3}, 4}, {{0, 1, 2, 3}, 5}, {{0, 1, 2, 3, 4}, 6}};
  const auto search = sequential_search({5, 5, {}}, true);
  for (int rounds = 0; !search->finished(); ++rounds) {
    ASSERT_LT(rounds, 30);
    const Round round = search->ask();
    std::vector<Outcome> outcomes;
    for (int feature = 0; feature < 5; ++feature) {
      std::set<int> subset(round.base.begin(), round.base.end());
      if (round.move == Round::Move::add ? subset.insert(feature).second
                                         : subset.erase(feature) > 0) {
        outcomes.push_back({feature, scores.contains(subset) ? scores.at(subset) : 0, {}});
      }
    }
    search->tell(outcomes);
  }
  const Selection selection = search->result();
  ASSERT_EQ(selection.path.size(), 5);
  EXPECT_THAT(selection.path[1].features, ElementsAre(2, 3));
  EXPECT_THAT(selection.path[2].features, UnorderedElementsAreArray({1, 2, 3}));
}

TEST(SequentialSearch, TiesAreMeasuredFromTheBest) {
  EXPECT_EQ(first_best({{3, 1, {}}, {5, 1 + 0.8e-9, {}}, {8, 1 + 1.6e-9, {}}}).candidate, 5);
}

TEST(AntSearch, ReportsTheTrueScoreOfAnAllowedSubset) {
  for (CriterionKind criterion : all_criteria) {
    for (bool blocks : {false, true}) {
      TestProblem problem = blocks ? block_problem(50, 3) : random_problem(60, 40, 3);
      problem.forced = {9};
      SelectionOptions options = options_for(SearchKind::aco, criterion, 6, 0.62);
      options.blocks = blocks;
      on_every_simd_target([&] {
        const Selection selection = problem.select(options);
        ASSERT_EQ(selection.path.size(), 1);
        const auto& [score, features] = selection.path[0];
        EXPECT_NEAR(score, problem.plain_score(features, options), 1e-10);
        EXPECT_EQ(features.front(), 9);
        for (int a : features) {
          for (int b : features) EXPECT_TRUE(a == b || std::abs(problem.correlation(a, b)) < 0.62);
        }
        EXPECT_TRUE(std::ranges::is_sorted(selection.progress));
        EXPECT_EQ(selection.progress.back(), score);
      });
    }
  }
}

TEST(AntSearch, FindsTheBestOfAllSubsets) {
  const TestProblem problem = random_problem(60, 16, 4);
  const SelectionOptions options{
      .search = SearchKind::aco, .max_features = 4, .max_correlation = 1};
  std::vector<Indices> subsets;
  for (unsigned members = 0; members < 1U << 16; ++members) {
    if (std::popcount(members) != 4) continue;
    std::erase_if(subsets.emplace_back(first_indices(16)),
                  [&](int feature) { return (members >> feature & 1) == 0; });
  }
  const Selection selection = problem.select(options);
  EXPECT_THAT(selection.path[0].features,
              UnorderedElementsAreArray(plain_best(problem, options, subsets).features));
  EXPECT_THAT(selection.stop_reason, HasSubstr("nothing better"));
}

TEST(Selection, SaysWhyWhenNothingVaries) {
  const TestProblem flat(Matrix<float>(4, 3), {0, 0, 1, 1});
  for (SearchKind search : all_searches) {
    for (CriterionKind criterion : all_criteria) {
      const Selection selection = flat.select(options_for(search, criterion, 2));
      EXPECT_TRUE(selection.path.empty());
      EXPECT_THAT(selection.stop_reason, HasSubstr("constant"));
    }
  }
}

TEST(Selection, RefusesOptionsThatCannotHold) {
  TestProblem problem = random_problem(10, 4, 1);
  problem.forced = {0, 1, 2};
  EXPECT_THAT(refusal([&] { problem.select({.max_features = 2}); }), HasSubstr("forced"));
}

}  // namespace
}  // namespace chromatex
