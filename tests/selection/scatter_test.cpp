#include <cmath>
#include <sstream>

#include "selection/problems.hpp"
#include "support/support.hpp"

namespace chromatex {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// R. A. Fisher, "The use of multiple measurements in taxonomic problems" (1936), measured by Edgar
// Anderson. A word is a flower: sepal length and width, petal length and width, in millimetres.
constexpr const char* iris_flowers =
    "51351402 49301402 47321302 46311502 50361402 54391704 46341403 50341502 44291402 49311501 "
    "54371502 48341602 48301401 43301101 58401202 57441504 54391304 51351403 57381703 51381503 "
    "54341702 51371504 46361002 51331705 48341902 50301602 50341604 52351502 52341402 47321602 "
    "48311602 54341504 52411501 55421402 49311502 50321202 55351302 49361401 44301302 51341502 "
    "50351303 45231303 44321302 50351606 51381904 48301403 51381602 46321402 53371502 50331402 "
    "70324714 64324515 69314915 55234013 65284615 57284513 63334716 49243310 66294613 52273914 "
    "50203510 59304215 60224010 61294714 56293613 67314414 56304515 58274110 62224515 56253911 "
    "59324818 61284013 63254915 61284712 64294313 66304414 68284814 67305017 60294515 57263510 "
    "55243811 55243710 58273912 60275116 54304515 60344516 67314715 63234413 56304113 55254013 "
    "55264412 61304614 58264012 50233310 56274213 57304212 57294213 62294313 51253011 57284113 "
    "63336025 58275119 71305921 63295618 65305822 76306621 49254517 73296318 67255818 72366125 "
    "65325120 64275319 68305521 57255020 58285124 64325323 65305518 77386722 77266923 60225015 "
    "69325723 56284920 77286720 63274918 67335721 72326018 62284818 61304918 64285621 72305816 "
    "74286119 79386420 64285622 63285115 61265614 77306123 63345624 64315518 60304818 69315421 "
    "67315624 69315123 58275119 68325923 67335725 67305223 63255019 65305220 62345423 59305118 ";

TEST(Wilks, GivesTheIrisValuesOfKlaR) {
  TestProblem iris(Matrix<float>(150, 4), Indices(150));
  std::istringstream words(iris_flowers);
  int row = 0;
  for (std::string word; words >> word; ++row) {
    iris.labels[row] = row / 50;
    for (int at = 0; at < 4; ++at) iris.values(row, at) = std::stof(word.substr(2 * at, 2));
  }
  on_every_simd_target([&] {
    const Selection selection = iris.select(options_for(SearchKind::sfs, CriterionKind::wilks, 9));
    ASSERT_EQ(selection.path.size(), 4);
    EXPECT_THAT(selection.path.back().features, ElementsAre(2, 1, 3, 0));
    const double lambdas[] = {0.0586283, 0.0368841, 0.0249755, 0.0234386};
    for (int at = 0; at < 4; ++at)
      EXPECT_NEAR(std::exp(-selection.path[at].score), lambdas[at], 1e-7);
    EXPECT_EQ(selection.stop_reason, "chose all 4 candidates");
  });
}

void for_scatter_searches(const std::function<void(SelectionOptions)>& check) {
  for (SearchKind search : all_searches) {
    for (CriterionKind criterion : {CriterionKind::wilks, CriterionKind::trace}) {
      SCOPED_TRACE(testing::Message() << int(search) << " " << int(criterion));
      check(options_for(search, criterion, 50));
    }
  }
}

TEST(ScatterCriteria, BarDuplicatesCombinationsAndConstants) {
  TestProblem problem = random_problem(300, 7, 1);
  for (size_t row = 0; row < 300; ++row) {
    const auto values = problem.values.row(row);
    values[2] += 1e6F;
    values[3] = values[2];
    values[4] = (values[0] + values[1]) / 4;  // rounded, as Haralick's variance is
    values[5] = 0.1F;
  }
  on_every_simd_target([&] {
    for_scatter_searches([&](const SelectionOptions& options) {
      const Selection selection = problem.select(options);
      const Subset& last = selection.path.back();
      EXPECT_EQ(last.features.size(), 4);
      EXPECT_NEAR(last.score, problem.plain_score({0, 1, 2, 6}, options), 1e-6);
      EXPECT_THAT(selection.stop_reason, HasSubstr("no candidate is left after 4"));
    });
  });
}

TEST(ScatterCriteria, StopAtTheRankWithMoreFeaturesThanRows) {
  for_scatter_searches([](const SelectionOptions& options) {
    const Selection selection = random_problem(9, 70, 2).select(options);
    EXPECT_EQ(selection.path.back().features.size(), 8);
    for (const Subset& subset : selection.path.subsets()) EXPECT_TRUE(std::isfinite(subset.score));
    EXPECT_THAT(selection.stop_reason, HasSubstr("no candidate is left"));
  });
}

TEST(ScatterCriteria, ChooseAPerfectSeparatorAndGoOn) {
  TestProblem problem = random_problem(40, 12, 3);
  for (size_t row = 0; row < 40; ++row) problem.values(row, 9) = 0.1F * problem.labels[row];
  for_scatter_searches([&](SelectionOptions options) {
    options.max_features = 4;
    const Selection selection = problem.select(options);
    EXPECT_EQ(selection.path.back().features.size(), 4);
    for (const Subset& subset : selection.path.subsets()) {
      EXPECT_THAT(subset.features, testing::Contains(9));
      EXPECT_NEAR(subset.score, problem.plain_score(subset.features, options), 1e-8);
    }
  });
}

TEST(ScatterCriteria, KeepForcedFeaturesThatTellNothing) {
  TestProblem problem = random_problem(40, 12, 4);
  for (size_t row = 0; row < 40; ++row) {
    problem.values(row, 1) = problem.values(row, 0);
    problem.values(row, 2) = 5;
  }
  problem.forced = {0, 1, 2};
  for_scatter_searches([&](SelectionOptions options) {
    options.max_features = 7;
    Subset last = problem.select(options).path.back();
    ASSERT_THAT(last.features, testing::IsSupersetOf(problem.forced));
    last.features.erase(last.features.begin() + 1, last.features.begin() + 3);
    EXPECT_NEAR(last.score, problem.plain_score(last.features, options), 1e-10);
  });
}

TEST(ScatterCriteria, HoldForLongColumnsAndLargeSubsets) {
  for (const auto& [rows, columns] : {std::pair{4500, 6}, {200, 90}}) {
    const TestProblem problem = random_problem(rows, columns, 5);
    for_scatter_searches([&](SelectionOptions options) {
      options.max_features = 80;
      const Subset last = problem.select(options).path.back();
      EXPECT_NEAR(last.score, problem.plain_score(last.features, options), 1e-9);
    });
  }
}

}  // namespace
}  // namespace chromatex
