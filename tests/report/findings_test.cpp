#include "report/findings.hpp"

#include "report/fixtures.hpp"
#include "report/methods.hpp"
#include "report/result_json.hpp"
#include "report/tables.hpp"
#include "support/program.hpp"

namespace chromatex {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::StartsWith;

/// 200 test rows, of which every fifth is wrong.
FakeRun sound_run() { return fake_classification({"cat", "dog"}, 100, 5); }

std::string opening_of(const FakeRun& fake) {
  const std::string page = draw_report(fake.result, fake.evidence).at("report.html");
  return page.substr(0, page.find("<h2>"));
}

TEST(Findings, ASoundRunHasNoWarningAndNoneComesTwice) {
  Result result = sound_run().result;
  EXPECT_THAT(warnings_of(result), IsEmpty());
  result.warnings = {"One.", "Two.", "One."};
  EXPECT_THAT(warnings_of(result), ElementsAre("One.", "Two."));
}

TEST(Findings, ALargeLossUnderOneAlterationIsNamed) {
  Result result = sound_run().result;
  result.robustness = {{"unchanged", 0.8}, {"turned", 0.78}, {"jpeg", 0.6}};
  result.robustness_rows = 200;
  EXPECT_THAT(warnings_of(result),
              ElementsAre(HasSubstr("80.0% to 60.0% when test images are saved as JPEG")));
  result.robustness_rows = 10;
  EXPECT_THAT(warnings_of(result), IsEmpty());
}

TEST(Findings, AModelThatDoesNotBeatTheBaselineIsSaidNotTo) {
  const FakeRun guesses = fake_classification({"cat", "dog"}, 50, 2);
  for (const std::string& text :
       {opening_of(guesses), summary(guesses.result), to_json(guesses.result)}) {
    EXPECT_THAT(text, HasSubstr("does not beat the baseline of 50.00%."));
  }
  EXPECT_THAT(warnings_of(fake_classification({"cat", "dog"}, 4, 4).result),
              ElementsAre(HasSubstr("by more than chance")));
}

TEST(Findings, OnlyAFallBeyondChanceIsBlamedOnTheTestImages) {
  Result result = sound_run().result;
  result.validation = 0.85;
  EXPECT_THAT(warnings_of(result), IsEmpty());
  result.validation = 0.95;
  EXPECT_THAT(warnings_of(result),
              ElementsAre(StartsWith("The test images differ from the training images")));
}

TEST(Findings, TheHeadlineIsBalancedWhereClassesAreNot) {
  FakeRun fake = sound_run();
  fake.result.scores.unbalanced = true;
  fake.result.scores.balanced.value = 0.7;
  EXPECT_THAT(opening_of(fake), HasSubstr("<b>70.00%</b> balanced accuracy"));
  EXPECT_THAT(summary(fake.result), StartsWith("Balanced accuracy 70.00%"));
  EXPECT_EQ(nlohmann::json::parse(to_json(fake.result))["accuracy"], 0.8);
}

TEST(Findings, WithoutGroupsTheRateAssumesIndependentImages) {
  FakeRun fake = sound_run();
  EXPECT_THAT(opening_of(fake), HasSubstr("assumes that every image is independent"));
  EXPECT_EQ(nlohmann::json::parse(to_json(fake.result))["independent"], "images");
  fake.result.named_groups = true;
  EXPECT_THAT(opening_of(fake), Not(HasSubstr("every image is independent")));
  EXPECT_EQ(nlohmann::json::parse(to_json(fake.result))["independent"], "groups");
}

TEST(Findings, SearchesAreComparedInPlainWords) {
  Result result = sound_run().result;
  result.runs[0].scores = fake_classification({"cat", "dog"}, 100, 2).result.scores;
  EXPECT_THAT(compact_model_words(result),
              AllOf(HasSubstr("30.00 points lower than the full one. "),
                    HasSubstr("2.0% of the features")));
  EXPECT_THAT(summary(result), AllOf(HasSubstr("all 100 features"), HasSubstr("-30.00 (-3"),
                                     Not(HasSubstr("none"))));
  const auto difference = nlohmann::json::parse(to_json(result))["runs"]["sfs"]["difference"];
  EXPECT_EQ(difference["from"], "none");
  EXPECT_LT(difference["interval"][1], -0.2);
}

TEST(Findings, TheRobustnessTableIsInEveryOutput) {
  FakeRun fake = sound_run();
  fake.result.robustness = {{"unchanged", 0.8}, {"jpeg", 0.25}};
  EXPECT_EQ(nlohmann::json::parse(to_json(fake.result))["robustness"]["jpeg"], 0.25);
  EXPECT_THAT(summary(fake.result), HasSubstr("jpeg 25.0%"));
  EXPECT_THAT(draw_report(fake.result, fake.evidence).at("report.html"),
              AllOf(HasSubstr("at worst</dt><dd>25.00%"), HasSubstr("Saved as JPEG")));
}

TEST(Tables, PredictionsHaveEachClassProbabilityUpTo100Classes) {
  const auto rows = [](size_t classes) {
    const FakeRun fake = fake_classification(numbered_classes(classes), 1, 5);
    return csv_rows(result_tables(fake.result, fake.evidence).at("predictions.csv"));
  };
  EXPECT_THAT(rows(2)[0],
              ElementsAre("path", "label", "predicted", "correct", "nearest", "distance",
                          "unfamiliar", "probability", "p:class 0", "p:class 1"));
  EXPECT_THAT(rows(2)[2], ElementsAre("class 1/3.png", "class 1", "class 1", "1", "class 1/1.png",
                                      "0.5", "0", "0.75", "0.25", "0.75"));
  EXPECT_EQ(rows(100)[1].size(), 108);
  EXPECT_EQ(rows(101)[1].size(), 8);
}

TEST(Tables, GroupsHaveALineEachAndAFigureIfTheUserNamedThem) {
  FakeRun fake = fake_classification({"cat", "dog"}, 1, 2);
  EXPECT_FALSE(draw_report(fake.result, fake.evidence).contains("figures/groups.svg"));
  fake.result.named_groups = true;
  fake.result.group_names = {"", "", "Ann"};
  EXPECT_EQ(result_tables(fake.result, fake.evidence).at("groups.csv"),
            "group,label,rows,accuracy,predicted,correct,share\nAnn,cat,1,1,cat,1,1\ndog/"
            "3.png,dog,1,0,cat,0,1\n");
  EXPECT_EQ(draw_report(fake.result, fake.evidence).at("figures/groups.csv"),
            "group,accuracy\ndog/3.png,0\nAnn,1\n");
}

TEST(Methods, NameTheDataTheModelTheVersionAndEachSourceThatTheyCite) {
  Result result = sound_run().result;
  result.options = {{"features", "haralick,gradients"}, {"criterion", "wilks"}};
  result.runs[1].model = {"kernel", 200, {{"haralick", 0.5}}, 1};
  const Methods methods = describe_methods(result);
  EXPECT_THAT(methods.paragraph,
              AllOf(StartsWith("We analysed 400 images of 2 classes with chromatex "),
                    HasSubstr("co-occurrence matrices [1] and second moments"),
                    HasSubstr("forward selection [2], judged by Wilks"),
                    HasSubstr("kernel [3] (200 landmarks, haralick features at weight 0.5"),
                    HasSubstr("accuracy was 80.00% ("), HasSubstr("size [4]")));
  EXPECT_THAT(methods.references, ElementsAre(HasSubstr("Haralick"), HasSubstr("Porebski"),
                                              HasSubstr("Seeger"), HasSubstr("Korn")));
}

TEST(Methods, KeepAUsersWordsAsText) {
  Result result = fake_classification({"plain", "<b>[x](y)\n# *z*"}, 4, 4).result;
  result.arguments = {"Ann's $HOME", "--exclude", "lbp/*"};
  const Methods methods = describe_methods(result);
  EXPECT_EQ(methods.command,
            R"(chromatex classify 'Ann'\''s $HOME' --exclude 'lbp/*' --out results)");
  EXPECT_THAT(to_markdown(methods), HasSubstr(R"(\<b\>[x]\(y) # \*z\*)"));
}

}  // namespace
}  // namespace chromatex
