#include "evaluation/splits/folds.hpp"

#include "support/support.hpp"

namespace chromatex {
namespace {

TEST(Folds, EachClassIsSpreadEvenlyAndTrainingGetsTheOddRow) {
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

TEST(Folds, FixedGroupsKeepTheirFoldsAndNewOnesRestoreTheBalance) {
  const Indices fixed = {1, 1, 1, -1, -1, -1};
  EXPECT_EQ(deal_folds(Indices(6), first_indices(6), 2, {1, "test"}, fixed),
            (Indices{1, 1, 1, 0, 0, 0}));
}

}  // namespace
}  // namespace chromatex
