#include <format>

#include "app/command.hpp"
#include "app/values.hpp"
#include "support/support.hpp"

namespace chromatex {
namespace {

using testing::AllOf;
using testing::HasSubstr;

Options options_of(const std::string& text) {
  return parse(classify_command(), split_text("data --out out " + text, ' ')).options;
}

Options job_options(const std::string& content, const std::string& more = "") {
  const Scratch scratch;
  return options_of("--job " + scratch.write("job.ini", content).string() + more);
}

TEST(JobFile, GivesTheSameOptionsHoweverItIsSaved) {
  const OptionTexts clean =
      options_of("--levels 8,32 --max-correlation 0.75 --ignore-groups").texts;
  for (const char* content :
       {"levels = 8,32\nmax-correlation = 0.75\nignore-groups = yes\n",
        "\xEF\xBB\xBF[job]\r\nLevels=8, 32\r\n\r\nMAX_CORRELATION=.75\r\nignore groups = True",
        "; note\rlevels: \"8 32\" # note\r--max-correlation = 0,75 ; note\r\tignore-groups\r",
        "levels = 8;32;8\nlevels = 8;32;8\nmax-correlation = '7.5e-1'\nignore-groups = 1\n"}) {
    EXPECT_EQ(job_options(content).texts, clean) << content;
  }
}

TEST(JobFile, TheCommandLineWins) {
  const Options options =
      job_options("seed = 4\nlevels = 8\nrefit = yes", " --levels 32 --no-refit");
  EXPECT_EQ(options.study.selection.seed, 4);
  EXPECT_EQ(options.features.levels, std::vector{32});
  EXPECT_FALSE(options.study.refit);
}

TEST(JobFile, FaultsNameTheLineAndTheCause) {
  const auto message = [](const char* content) { return refusal([&] { job_options(content); }); };
  EXPECT_THAT(message("\nlevles = 8"), AllOf(HasSubstr("line 2"), HasSubstr("'levels'?")));
  EXPECT_THAT(message("levels = 300"), AllOf(HasSubstr("line 1"), HasSubstr("2 to 256")));
  EXPECT_THAT(message("seed = 1\nseed = 2"), HasSubstr("already given"));
  EXPECT_THAT(message("seed ="), HasSubstr("no value"));
  EXPECT_THAT(message("max-features = 1,000"), HasSubstr("whole number"));
  EXPECT_THAT(message("vary = levels=8,16"), HasSubstr("sweep"));
}

TEST(JobFile, EveryShippedOneIsValid) {
  int count = 0;
  for (const auto& entry : fs::directory_iterator(source_folder() / "jobs")) {
    count += !interpret(read_job_file(entry.path())).texts.empty();
  }
  EXPECT_GE(count, 5);
}

TEST(Options, NearMissesGetASuggestion) {
  EXPECT_THAT(refusal([] { options_of("--serach sfs"); }), HasSubstr("'search'?"));
  EXPECT_THAT(refusal([] { options_of("--spaces rgb,lba"); }), HasSubstr("'lab'?"));
  EXPECT_THAT(refusal([] { options_of("--levels 8 16"); }), HasSubstr("unexpected '16'"));
}

TEST(Options, WhatIsWrittenReadsBackTheSame) {
  const Options first = options_of(
      "--features neutrosophic,haralick --search aco --metric lda --tile 32 "
      "--force a*,b --force c --spaces lab,hsv --shrinkage 0.1 --transform no");
  std::string again;
  for (const auto& [name, value] : first.texts) again += std::format("{} = {}\n", name, value);
  EXPECT_EQ(job_options(again).texts, first.texts);
  EXPECT_THAT(first.study.force, testing::ElementsAre("a*", "b", "c"));
}

TEST(Options, ColumnsRepeatAndReadBack) {
  const Options options =
      options_of("--column label=dx --column group=patient,site --group-pattern a{1,2};(b)");
  using Column = DataOptions::Column;
  EXPECT_THAT(options.dataset.columns,
              testing::ElementsAre(Column{Role::label, "dx"}, Column{Role::group, "patient"},
                                   Column{Role::group, "site"}));
  EXPECT_EQ(job_options("column = label=dx\ncolumn = group=patient, group=site\n"
                        "group-pattern = a{1,2};(b)")
                .texts,
            options.texts);
  EXPECT_THAT(refusal([] { options_of("--column patient"); }), HasSubstr("ROLE=NAME"));
  EXPECT_THAT(refusal([] { options_of("--column grup=patient"); }), HasSubstr("'group'?"));
}

TEST(Options, DurationsComeInSlurmsFormsToo) {
  EXPECT_EQ(read_duration("90"), 90);
  EXPECT_EQ(read_duration("1.5h"), 5400);
  EXPECT_EQ(read_duration("10:30"), 630);
  EXPECT_EQ(read_duration("2-01:00:00"), 176400);
  for (const char* wrong : {"", "0", "-5", "1:2:3:4", "soon"}) {
    EXPECT_THAT(refusal([&] { read_duration(wrong); }), HasSubstr("must be a time"));
  }
}

}  // namespace
}  // namespace chromatex
