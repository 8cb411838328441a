#include "evaluation/folds.hpp"

#include <rapidcheck.h>

#include <map>

#include "support/support.hpp"

namespace chromatex {
namespace {

TEST(Splits, GroupsAreNeverDivided) {
  EXPECT_TRUE(rc::check([] {
    RandomStream random(*rc::gen::arbitrary<uint64_t>(), "rows");
    Indices labels(1 + random.below(80));
    Indices groups(labels.size());
    for (int& label : labels) label = int(random.below(4));
    for (int& group : groups) group = int(random.below(15));
    const Indices folds = deal_folds(labels, groups, 2 + int(random.below(4)), random);
    std::map<int, int> fold_of;
    for (size_t row = 0; row < folds.size(); ++row) {
      RC_ASSERT(fold_of.emplace(groups[row], folds[row]).first->second == folds[row]);
    }
  }));
}

TEST(Splits, EachClassIsSpreadEvenlyAndTrainingGetsTheOddRow) {
  for (int folds : {2, 5}) {
    Indices labels;
    for (int label = 0; label < 12; ++label) labels.resize(labels.size() + 2 + label, label);
    const Indices dealt = deal_folds(labels, first_indices(labels.size()), folds, {1, "test"});
    Matrix<int> counts(12, folds);
    for (size_t row = 0; row < labels.size(); ++row) ++counts(labels[row], dealt[row]);
    for (int label = 0; label < 12; ++label) {
      EXPECT_LE(std::ranges::max(counts.row(label)) - std::ranges::min(counts.row(label)), 1);
      EXPECT_TRUE(folds != 2 || counts(label, 0) >= counts(label, 1));
    }
  }
}

TEST(Splits, FixedRowsKeepTheirFoldsAndNewOnesRestoreTheBalance) {
  const Indices fixed = {1, 1, 1, -1, -1, -1};
  EXPECT_EQ(deal_folds(Indices(6), first_indices(6), 2, {1, "test"}, fixed),
            (Indices{1, 1, 1, 0, 0, 0}));
}

TEST(Splits, LinksJoinGroupsThroughEachOther) {
  const Indices links[] = {{0, 0, -1, -1, 1}, {0, 1, 1, 2, 3}};
  EXPECT_EQ(join_groups(links), (Indices{0, 0, 0, 1, 2}));
}

}  // namespace
}  // namespace chromatex
