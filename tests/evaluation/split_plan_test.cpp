#include "evaluation/splits/split_plan.hpp"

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

TEST_F(SplitPlans, EachGroupIsHeldOutOnceEvenIfItHoldsAWholeClass) {
  for (int k = 0; k < 24; ++k) add(k % 2 == 0 ? "a" : "b", "p" + std::to_string(k % 3));
  add("rare", "p1");
  options.folds = fold_for_each_group;
  const SplitPlan result = plan();
  ASSERT_EQ(result.folds, 3);
  for (const Split& split : std::span(result.splits).first(3)) {
    for (int row : split.test) EXPECT_EQ(facts[row].group, split.name);
    for (int row : split.train) EXPECT_NE(facts[row].group, split.name);
  }
  EXPECT_EQ(result.splits.back().train, first_indices(25));
  EXPECT_THAT(result.unseen_classes, testing::ElementsAre("rare"));
  EXPECT_EQ(result.independent, Independent::groups);
}

TEST_F(SplitPlans, OnlyNamedGroupsThatStayWholeAreIndependent) {
  add_two_classes(12, Side::train);
  add_two_classes(12, Side::test);
  EXPECT_EQ(plan().independent, Independent::images);
  for (RowFacts& row : facts) row.group = row.side == Side::train ? "first" : "second";
  EXPECT_EQ(plan().independent, Independent::groups);
  facts[0].group = "second";
  EXPECT_EQ(plan().independent, Independent::images);
}

TEST_F(SplitPlans, GroupsThatShareACopyAreNamedTogether) {
  for (int k = 0; k < 24; ++k) add(k % 2 == 0 ? "a" : "b", "p" + std::to_string(k / 2));
  facts[0].copy_set = facts[2].copy_set = 0;
  EXPECT_EQ(plan().group_names[0], "p0 + p1");
  EXPECT_THAT(plan().warnings, Contains(HasSubstr("count as one: 'p0 + p1'")));
}

TEST_F(SplitPlans, OwnFoldsAreFollowedWithoutTheirCopies) {
  add_two_classes(12);
  for (int k = 0; k < 12; ++k) facts[k].fold = std::array{"10", "9", "x"}[k / 4];
  facts[0].copy_set = facts[4].copy_set = 0;
  facts[1].group = facts[9].group = "patient";
  options.folds = own_folds;
  const SplitPlan result = plan();
  EXPECT_EQ(result.splits[0].name, "9");
  EXPECT_EQ(result.splits[0].test, (Indices{5, 6, 7}));
  EXPECT_EQ(result.splits[0].train, (Indices{0, 1, 2, 3, 8, 9, 10, 11}));
  EXPECT_EQ(result.overlap.near_copies, 2);
  EXPECT_EQ(result.overlap.shared_groups, 1);
}

TEST_F(SplitPlans, FoldsThatCannotWorkAreRefusedWithTheCause) {
  const auto cause = [&] { return refusal([&] { plan(); }); };
  add_two_classes(12);
  options.folds = fold_for_each_group;
  EXPECT_THAT(cause(), HasSubstr("names none"));
  for (RowFacts& row : facts) row.group = row.label;
  EXPECT_THAT(cause(), HasSubstr("fold 'a' has only the class 'b'"));
  options.folds = own_folds;
  EXPECT_THAT(cause(), HasSubstr("needs a column named fold"));
  facts[0].fold = "1";
  EXPECT_THAT(cause(), HasSubstr("11 lack one"));
  for (RowFacts& row : facts) row.fold = "1";
  EXPECT_THAT(cause(), HasSubstr("needs two folds"));
  facts[0].fold = "2";
  EXPECT_THAT(cause(), HasSubstr("fold '2' holds only one class, 'a'"));
  options.repeats = 2;
  EXPECT_THAT(cause(), HasSubstr("the same every time"));
  options.folds = 6000;
  EXPECT_THAT(cause(), HasSubstr("12000 models"));
}

TEST_F(SplitPlans, RepeatsDifferAndTheFirstIsThePlainSplit) {
  add_two_classes(40);
  for (int folds : {0, 4}) {
    options.folds = folds;
    options.repeats = 1;
    const SplitPlan once = plan();
    options.repeats = 3;
    std::set<Indices> tests;
    std::vector<Indices> by_repeat(3);
    for (const Split& split : plan().splits) {
      tests.insert(split.test);
      by_repeat[split.repeat].append_range(split.test);
    }
    EXPECT_EQ(tests.size(), folds == 0 ? 3 : 13);
    for (const Indices& rows : by_repeat) EXPECT_EQ(distinct(rows).size(), folds == 0 ? 20 : 40);
    EXPECT_EQ(plan().splits.back().train, once.splits.back().train);
    EXPECT_TRUE(tests.contains(once.splits[0].test));
  }
}

TEST_F(SplitPlans, AClassInOneImageIsGroupedByItsRegions) {
  // Each scene has 12 regions of four tiles. Only the first has water.
  for (int scene = 0; scene < 4; ++scene) {
    add("", "", Side::unassigned, 48);
    for (int tile = 0; tile < 48; ++tile) {
      RowFacts& row = facts[48 * scene + tile];
      row.region = tile / 4;
      row.label = scene == 0 && row.region < 4 ? "water" : row.region % 2 == 0 ? "field" : "wood";
    }
  }
  SplitPlan result = plan();
  EXPECT_EQ(distinct(result.groups).size(), 4 + 4);
  EXPECT_THAT(result.warnings, Contains(HasSubstr("connected region: 'water'.")));
  EXPECT_THAT(result.unseen_classes, testing::IsEmpty());

  facts.resize(48);
  result = plan();
  for (int row = 0; row < 48; ++row) EXPECT_EQ(result.groups[row], row / 4);
  EXPECT_EQ(result.splits[0].test.size(), 24);
}

TEST_F(SplitPlans, RegionsAreNotUsedWhereImagesAreEnough) {
  for (int k = 0; k < 12; ++k) add(k % 2 == 0 ? "a" : "b", "", Side::unassigned, 4);
  for (int row = 0; row < 48; ++row) facts[row].region = row % 4;
  EXPECT_FALSE(plan().by_regions);
  EXPECT_EQ(distinct(plan().groups).size(), 12);
}

}  // namespace
}  // namespace chromatex
