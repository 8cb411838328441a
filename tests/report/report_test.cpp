#include <mutex>

#include "parallel/threads.hpp"
#include "report/fixtures.hpp"
#include "report/result_json.hpp"
#include "report/tables.hpp"
#include "support/support.hpp"

namespace chromatex {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

Files report_of(const FakeRun& fake) { return draw_report(fake.result, fake.evidence); }
std::string page_of(const FakeRun& fake) { return report_of(fake).at("report.html"); }

// 8 test rows, of which the 4th and 8th, both dogs, are taken for cats.
FakeRun cats_and_dogs() { return fake_classification({"cat", "dog"}, 4, 4); }

TEST(Report, OpensWithTheRateItsIntervalAndTheProtocol) {
  FakeRun fake = cats_and_dogs();
  fake.result.scores.interval = Interval{0.712, 0.934};
  fake.result.warnings = {"Mind the gap."};
  fake.result.skipped = {{"torn.jpg", "it ends early"}};
  const std::string page = page_of(fake);
  const std::string opening = page.substr(0, page.find("<h2>"));
  EXPECT_THAT(opening,
              AllOf(HasSubstr("<b>75.00%</b> accuracy"), HasSubstr("71.2% to 93.4%"),
                    HasSubstr("baseline is 50.00%"), HasSubstr("held out 8 images for testing"),
                    HasSubstr("assumes that every image is independent"),
                    HasSubstr("Mind the gap."), HasSubstr("torn.jpg")));
  fake.result.split = "folds";
  fake.result.folds = 3;
  fake.result.test_groups = 4;
  fake.result.named_groups = true;
  EXPECT_THAT(page_of(fake),
              AllOf(HasSubstr("3-fold"), HasSubstr("4 groups, each held out whole")));
}

TEST(Report, NoOutputCallsARateHonest) {
  EXPECT_THAT(lower_case(summary(cats_and_dogs().result)), Not(HasSubstr("honest")));
  for (const auto& [kind, files] : pages_full_of("moss")) {
    EXPECT_THAT(lower_case(files.at("report.html")), Not(HasSubstr("honest"))) << kind;
  }
}

TEST(Report, ShowsEveryWarningWholeAndOnce) {
  FakeRun fake = cats_and_dogs();
  fake.result.protocol = Protocol::paper;
  fake.result.warnings = {"The rate is optimistic.", "Long " + std::string(3000, 'w') + "."};
  const std::string page = page_of(fake);
  for (const std::string& text : {page.substr(0, page.find("<h2>Methods")), summary(fake.result)}) {
    EXPECT_EQ(occurrences(text, "optimistic"), 1);
    EXPECT_EQ(occurrences(text, fake.result.warnings[1]), 1);
  }
}

TEST(Report, SaysWhenThereIsNoInterval) {
  FakeRun fake = cats_and_dogs();
  fake.result.scores.interval.reset();
  EXPECT_THAT(page_of(fake), HasSubstr("95% interval: too few groups"));
  EXPECT_THAT(summary(fake.result), HasSubstr("95% interval: too few groups"));
  EXPECT_THAT(to_json(fake.result), HasSubstr("\"interval\": null"));
  SweepResult sweep = fake_sweep({{"levels", {"8"}}});
  sweep.cells[0].interval.reset();
  EXPECT_THAT(sweep_table(sweep), HasSubstr("\n8,0.9,0.5,,,sfs,"));
}

TEST(Report, EachFigureIsAFileWithItsNumbers) {
  const Files files = report_of(cats_and_dogs());
  EXPECT_EQ(files.at("figures/confusion.csv"),
            "label,predicted,count\ncat,cat,4\ndog,cat,2\ndog,dog,2\n");
  EXPECT_THAT(files.at("figures/size-validation.csv"),
              AllOf(HasSubstr(",1,0.5\n"), HasSubstr(",3,0.625\n"), HasSubstr(",,0.875\n")));
  EXPECT_FALSE(files.contains("figures/size-test.svg"));
  const std::string& page = files.at("report.html");
  EXPECT_EQ(files.size(), 2 + 2 * occurrences(page, "<svg"));
  for (const auto& [path, contents] : files) {
    if (path.ends_with(".svg")) {
      EXPECT_THAT(page, HasSubstr(contents)) << path;
    }
  }
}

TEST(Report, PlotsTheTestRateWhereThePathHasIt) {
  FakeRun fake = cats_and_dogs();
  for (PathStep& step : fake.result.runs[0].path) step.test = step.size / 4.0;
  EXPECT_THAT(report_of(fake).at("figures/size-test.csv"), HasSubstr(",3,0.75\n"));
}

TEST(Report, ShowsTheCompactModelWhenTheFullOneIsSaved) {
  const std::string page = page_of(cats_and_dogs());
  EXPECT_THAT(page, AllOf(HasSubstr("All 100 features (saved)"), HasSubstr("best compact model")));
  EXPECT_LT(page.find("lbp/i1/r2/b58"), page.find("haralick/lab")) << "more folds chose it";
}

TEST(Report, AsksForFewPicturesAndEachOnce) {
  for (FakeRun fake :
       {fake_classification(numbered_classes(3), 200, 2), fake_retrieval(numbered_classes(40))}) {
    std::mutex lock;
    std::map<int, int> asked;
    fake.evidence.picture = [&, draw = fake.evidence.picture](int row, int side) {
      const std::lock_guard held(lock);
      ++asked[row];
      return draw(row, side);
    };
    report_of(fake);
    EXPECT_THAT(asked, AllOf(testing::SizeIs(AllOf(testing::Gt(10), testing::Lt(40))),
                             testing::Each(testing::Pair(testing::_, 1))));
  }
}

TEST(Report, DoesWithoutPictures) {
  FakeRun fake = cats_and_dogs();
  fake.evidence.picture = [](int, int) { return std::nullopt; };
  EXPECT_EQ(occurrences(page_of(fake), "no picture"), 4);
  fake.evidence.picture = nullptr;
  fake.result.from_table = true;
  EXPECT_THAT(page_of(fake), AllOf(HasSubstr("8 rows for testing"), HasSubstr("taken for<br>cat"),
                                   Not(HasSubstr("<img")), Not(HasSubstr("no picture"))));
}

TEST(Report, SaysWhenNothingWasWrong) {
  EXPECT_THAT(page_of(fake_classification({"cat", "dog"}, 4, 100)),
              AllOf(HasSubstr("None of the 8"), Not(HasSubstr("The mistakes"))));
}

TEST(Report, ListsWrongVotesFirst) {
  FakeRun fake = cats_and_dogs();
  fake.result.scores.votes = {{8, 0, 0.5, 2, 0}, {11, 0, 1, 2, 1}};
  const std::string page = page_of(fake);
  EXPECT_THAT(page, HasSubstr("right for 1 of 2 test images"));
  EXPECT_LT(page.find("<td>dog/11.png"), page.find("<td>cat/8.png"));
}

TEST(Report, StaysSmallWithThousandsOfClassesAtChance) {
  const Files files = report_of(fake_classification(numbered_classes(5000), 20, 1));
  EXPECT_LT(files.at("report.html").size(), 1'500'000);
  EXPECT_THAT(files.at("figures/confusion.csv"), HasSubstr("\nclass 4999,"));
  EXPECT_THAT(files.at("report.html"), HasSubstr("Only the most confused classes"));
}

TEST(Report, NamesEveryRowAndColumnOf68Classes) {
  const std::vector<std::string> classes = numbered_classes(68);
  const std::string svg = report_of(fake_classification(classes, 3, 7)).at("figures/confusion.svg");
  for (const std::string& name : classes) EXPECT_EQ(occurrences(svg, ">" + name + "</text>"), 2);
}

TEST(Report, IsTheSameOnAnyThreadCount) {
  const int before = thread_count();
  set_thread_count(1);
  const auto alone = pages_full_of("moss");
  set_thread_count(3);
  EXPECT_TRUE(alone == pages_full_of("moss"));
  set_thread_count(before);
}

TEST(Report, GuardsFormulasInEveryCsv) {
  for (const auto& [kind, files] : pages_full_of("=1+1")) {
    for (const auto& [path, contents] : files) {
      if (!path.ends_with(".csv")) continue;
      EXPECT_EQ(occurrences(contents, "=1+1"), occurrences(contents, "'=1+1")) << kind << path;
    }
  }
}

TEST(RetrievalReport, MarksHitsAndMissesAndShowsSegments) {
  const Files files = report_of(fake_retrieval({"bus", "horse"}));
  const std::string& page = files.at("report.html");
  EXPECT_THAT(page,
              AllOf(HasSubstr("precision at 4"), HasSubstr("4 ✗<br>horse"), HasSubstr("3 ✓")));
  EXPECT_EQ(occurrences(page, "3 of 4 right"), 2);
  EXPECT_EQ(occurrences(page, "its segments"), 2);
  EXPECT_THAT(files.at("figures/precision-recall.csv"), HasSubstr("ACO,0.4,0.75\n"));
  EXPECT_THAT(files.at("figures/aco-progress.csv"), HasSubstr(",2,0.625\n"));
}

TEST(RetrievalReport, ShowsTheWeakestExampleFirst) {
  FakeRun fake = fake_retrieval(numbered_classes(40));
  fake.evidence.examples.back().results[0].row = 0;
  const std::string page = page_of(fake);
  EXPECT_LT(page.find("Query: class 39</b><br>2 of 4"), page.find("3 of 4 right"));
}

TEST(RetrievalReport, ClaimsNoRateWithoutLabels) {
  FakeRun fake = fake_retrieval({"", ""});
  fake.result.test = 0;
  const std::string page = page_of(fake);
  EXPECT_THAT(page, AllOf(HasSubstr("<b>8</b> images indexed"), HasSubstr("Example queries"),
                          Not(HasSubstr("75.00%")), Not(HasSubstr("✓")), Not(HasSubstr("✗"))));
}

TEST(ContactSheet, SaysWhenItLeavesQueriesOut) {
  FakeRun fake = fake_retrieval(numbered_classes(500));
  fake.evidence.picture = nullptr;
  const std::string page = draw_contact_sheet(fake.evidence);
  EXPECT_THAT(page, AllOf(HasSubstr("first 120 of 500 queries"), HasSubstr("distance 0.4")));
  EXPECT_EQ(occurrences(page, "<b>Query"), 120);
}

TEST(SweepReport, LeadsWithTheBestValidationThoughItsTestIsWorst) {
  const Files files = draw_report(fake_sweep({{"levels", {"8", "16"}}}));
  EXPECT_THAT(files.at("report.html"),
              AllOf(HasSubstr("<b>50.00%</b>"), HasSubstr("by validation, never by test")));
  EXPECT_THAT(files.at("figures/sweep.csv"), testing::StartsWith("levels,validation\n8,0.9\n16,"));
}

TEST(SweepReport, MapsTheBestOverFurtherOptions) {
  const Files files = draw_report(fake_sweep({{"seed", {"1"}},
                                              {"levels", {"8", "16"}},
                                              {"spaces", {"rgb", "lab", "hsv"}},
                                              {"metric", {"lda", "range"}}}));
  const std::string& csv = files.at("figures/sweep.csv");
  EXPECT_THAT(csv, testing::StartsWith("spaces,levels,validation\nrgb,8,0.9\n"));
  EXPECT_EQ(occurrences(csv, "\n"), 1 + 6);
}

TEST(SweepReport, CopesWithNoValidationAndWithTenThousandCells) {
  SweepResult sweep = fake_sweep({{"a", numbered_classes(100)}, {"b", numbered_classes(100)}});
  EXPECT_LT(draw_report(sweep).at("report.html").size(), 500'000);
  for (SweepCell& cell : sweep.cells) cell.validation.reset();
  EXPECT_THAT(draw_report(sweep), testing::ElementsAre(testing::Key("report.html")));
}

}  // namespace
}  // namespace chromatex
