#include "evaluation/split_plan.hpp"

#include <rapidcheck.h>

#include <set>

#include "core/random.hpp"
#include "support/support.hpp"

namespace chromatex {
namespace {

using testing::Contains;
using testing::HasSubstr;

class SplitPlans : public testing::Test {
 protected:
  /// Adds an image with this many tiles, and returns its last row.
  RowFacts& add(const std::string& label, const std::string& group = "",
                Side side = Side::unassigned, int tiles = 1) {
    const int sample = facts.empty() ? 0 : facts.back().sample + 1;
    const RowFacts row{true,
                       sample,
                       *texts.insert(label).first,
                       *texts.insert(group).first,
                       side,
                       uint64_t(sample),
                       uint64_t(sample)};
    facts.resize(facts.size() + tiles, row);
    return facts.back();
  }

  void add_two_classes(int images, Side side = Side::unassigned) {
    for (int k = 0; k < images; ++k) add(k % 2 == 0 ? "a" : "b", "", side);
  }

  SplitPlan plan(std::span<const int> kept = {}) const { return plan_splits(facts, options, kept); }

  std::set<std::string> texts;
  std::vector<RowFacts> facts;
  SplitOptions options{.seed = 1, .top = 20};
};

TEST_F(SplitPlans, NoSplitOrValidationFoldDividesAGroup) {
  EXPECT_TRUE(rc::check([&] {
    RandomStream random(*rc::gen::arbitrary<uint64_t>(), "rows");
    facts.clear();
    add_two_classes(12);
    for (int k = 0; k < 60; ++k) {
      add(k % 2 == 0 ? "a" : "b", std::to_string(random.below(40))).copy_set =
          int(random.below(200));
    }
    options.folds = *rc::gen::element(0, 2, 5);
    for (const Split& split : plan().splits) {
      Indices part(facts.size(), -2);
      for (size_t k = 0; k < split.train.size(); ++k) part[split.train[k]] = split.folds[k];
      for (size_t a = 12; a < facts.size(); ++a) {
        for (size_t b = 12; b < a; ++b) {
          const bool related =
              facts[a].group == facts[b].group || facts[a].copy_set == facts[b].copy_set;
          RC_ASSERT(!related || part[a] == part[b]);
        }
      }
    }
  }));
}

TEST_F(SplitPlans, GroupsJoinThroughEachOther) {
  add("a", "patient");
  add("a", "patient").copy_set = 7;
  add("b").copy_set = 7;
  add("b").picture = 2;
  add("b");
  EXPECT_EQ(groups_among(facts, first_indices(5)), (Indices{0, 0, 0, 0, 1}));
}

TEST_F(SplitPlans, NearCopiesOfTrainingImagesAreCountedAndLeftOut) {
  add_two_classes(8, Side::train);
  add_two_classes(8, Side::test);
  facts[0].copy_set = facts[8].copy_set = facts[9].copy_set = 0;
  facts[10].copy_set = facts[11].copy_set = 1;
  const SplitPlan result = plan();
  EXPECT_EQ(result.overlap.near_copies, 2);
  EXPECT_EQ(result.splits[0].test, (Indices{10, 11, 12, 13, 14, 15}));
  EXPECT_EQ(result.groups[10], result.groups[11]);
  EXPECT_THAT(result.warnings, Contains(HasSubstr("near copies")));
}

TEST_F(SplitPlans, ADominantGroupTrainsAndTheLopsidedSplitIsNamed) {
  add_two_classes(20);
  for (int k = 0; k < 400; ++k) add(k % 2 == 0 ? "a" : "b", "large");
  for (options.seed = 1; options.seed < 6; ++options.seed) {
    const SplitPlan result = plan();
    EXPECT_GE(result.splits[0].train.size(), 400);
    EXPECT_GE(result.splits[0].test.size(), 16);
    EXPECT_THAT(result.warnings, Contains(HasSubstr("lopsided")));
  }
}

TEST_F(SplitPlans, AnEvenSplitOfManyImagesGetsNoWarning) {
  add_two_classes(40);
  EXPECT_THAT(plan().warnings, testing::IsEmpty());
}

TEST_F(SplitPlans, FoldsSayThatTheyAbsorbTheOwnTestSet) {
  add_two_classes(20, Side::train);
  add_two_classes(6, Side::test);
  options.folds = 3;
  EXPECT_THAT(plan().warnings, Contains(HasSubstr("its 6 test rows train too")));
}

TEST_F(SplitPlans, EveryTilingTestsTheSameImages) {
  const auto tested = [&](int most_tiles) {
    facts.clear();
    for (int k = 0; k < 40; ++k)
      add(k % 2 == 0 ? "a" : "b", "", Side::unassigned, 1 + k * 7 % most_tiles);
    std::set<int> images;
    for (int row : plan().splits[0].test) images.insert(facts[row].sample);
    return images;
  };
  EXPECT_EQ(tested(1), tested(30));
}

TEST_F(SplitPlans, KeptTestRowsStayUnlessNewGroupsMoveManyRows) {
  add_two_classes(40);
  Indices kept(40);
  std::fill_n(kept.begin(), 20, 1);
  facts[0].copy_set = facts[20].copy_set = 0;
  EXPECT_EQ(plan(kept).splits[0].test, first_indices(21));
  for (int k = 1; k < 10; ++k) facts[k].copy_set = facts[20 + k].copy_set = k;
  EXPECT_TRUE(plan(kept).redrawn);
}

}  // namespace
}  // namespace chromatex
