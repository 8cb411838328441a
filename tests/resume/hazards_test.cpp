// What can befall a running job, apart from signals and kills.
#include <csignal>
#include <format>
#include <map>

#include "core/random.hpp"
#include "resume/interruption.hpp"

namespace chromatex {
namespace {

using testing::AnyOf;

/// A table that takes seconds to read.
std::string long_table(uint64_t seed, int rows = 40'000) {
  RandomStream random(seed, "table");
  std::string csv = "label";
  for (int column = 0; column < 40; ++column) csv += std::format(",f{}", column);
  for (int row = 0; row < rows; ++row) {
    csv += row % 2 == 0 ? "\na" : "\nb";
    for (int column = 0; column < 40; ++column)
      csv += std::format(",0.{}", 100 + random.below(900));
  }
  return csv + "\n";
}

bool has_stage(const fs::path& out, const std::string& stage) {
  return fs::exists(out / ".status/job") && read_file(out / ".status/job").starts_with(stage);
}

Words in_shell(const std::string& script, const Words& arguments) {
  return Words{"sh", "-c", script} + chromatex_command(arguments);
}

TEST_F(Interruption, ATableThatIsReplacedDuringItsImportIsNeverKept) {
  const std::string other = long_table(2);
  const fs::path table = scratch.write("table.csv", long_table(1));
  Process job(chromatex_command({"extract", table, "--table", "--out", out}));
  ASSERT_TRUE(eventually([&] { return has_stage(out, "reading"); }));
  kill(job.id(), SIGSTOP);
  File(table, File::Mode::update).write(0, other.data(), other.size());
  kill(job.id(), SIGCONT);
  const Ended ended = job.wait();
  EXPECT_EQ(ended.status, 2);
  EXPECT_THAT(ended.err, HasSubstr("table.csv changed while the job ran"));
  EXPECT_FALSE(fs::exists(out / "features.h5"));
}

TEST_F(Interruption, ATableImportAdvancesUnderAnyTimeLimitAndStillChecksWholeColumns) {
  const fs::path table = scratch.write("table.csv", long_table(1));
  const auto import_in_steps = [&] {
    Ended ended{75, "", ""};
    for (int run = 0; run < 100 && ended.status == 75; ++run) {
      ended = run_chromatex({"extract", table, "--table", "--out", out, "--time-limit", "0.01"});
    }
    return ended;
  };
  EXPECT_EQ(import_in_steps().status, 0);
  succeed({"extract", table, "--table", "--out", scratch / "whole"});
  EXPECT_TRUE(succeed({"export", out}) == succeed({"export", scratch / "whole"}));

  std::string csv = "label,x,fine\n";
  for (int row = 0; row < 200'000; ++row)
    csv += std::format("a,0.{},{}\n", row % 7, 1'000'000'000 + (row < 10 ? row % 3 : 0));
  scratch.write("table.csv", csv);
  EXPECT_THAT(import_in_steps().err, HasSubstr("differ too little"));
}

TEST_F(Interruption, AJobWhoseFolderIsDeletedStopsAndLeavesTheNextJobAlone) {
  Process first(chromatex_command(command));
  ASSERT_TRUE(eventually([&] { return has_stage(out, "extracting"); }));
  kill(first.id(), SIGSTOP);
  fs::remove_all(out);
  succeed(Words{"classify", data(), "--out", out} +
          words("--features lbp --metric range --search none --robustness 0"));
  const auto contents = [&] {
    std::map<fs::path, std::string> files;
    for (const fs::path& file : files_below(out)) files[file] = read_file(file);
    return files;
  };
  const auto before = contents();
  kill(first.id(), SIGCONT);
  const Ended ended = first.wait();
  EXPECT_EQ(ended.status, 1);
  EXPECT_THAT(ended.err, HasSubstr("was deleted or moved while the job ran"));
  EXPECT_TRUE(contents() == before);
}

TEST_F(Interruption, ClosedStandardStreamsHarmNothing) {
  const Words job = Words{"extract", data()} + words("--features lbp --out");
  EXPECT_EQ(Process(in_shell(R"(exec "$0" "$@" <&- >&- 2>&-)", job + Words{out})).wait().status, 0);
  succeed(job + Words{scratch / "open"});
  EXPECT_TRUE(read_file(out / "features.h5") == read_file(scratch / "open/features.h5"));
  EXPECT_EQ(fs::file_size(out / ".lock"), 0);
}

TEST_F(Interruption, UnderAnAddressSpaceLimitAJobRunsOrSaysThatMemoryRanOut) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "the sanitizer needs terabytes of address space";
#endif
  Ended ended;
  for (int megabytes : {100, 150, 200, 300, 1000}) {
    fs::remove_all(out);
    ended =
        Process(
            in_shell(
                std::format(R"(ulimit -v {}000; exec "$0" "$@")", megabytes),
                Words{"classify", data(), "--out", out} +
                    words("--features lbp --metric lda --search none --robustness 0 --threads 2")))
            .wait();
    if (ended.status == 0) continue;
    EXPECT_THAT(ended.status, AnyOf(1, 2, 127)) << megabytes;
    EXPECT_THAT(ended.err, AnyOf(HasSubstr("memory"), HasSubstr("failed to map"))) << megabytes;
  }
  EXPECT_EQ(ended.status, 0) << ended.err;
}

TEST_F(Interruption, AJobThatCannotAdvanceSaysSoAndFails) {
  const Words hurried = command + Words{"--time-limit", "0.001"};
  EXPECT_EQ(run_chromatex(hurried).status, 75);
  const Ended again = run_chromatex(hurried);
  EXPECT_EQ(again.status, 1);
  EXPECT_THAT(again.err, HasSubstr("cannot advance"));
  EXPECT_THAT(succeed({"status", out}), HasSubstr("cannot advance"));
}

}  // namespace
}  // namespace chromatex
