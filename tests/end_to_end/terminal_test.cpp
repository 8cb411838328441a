#include <format>

#include "end_to_end/sets.hpp"

namespace chromatex {
namespace {

using Terminal = Job;

TEST_F(Terminal, EveryCommandHasHelpWithAnExample) {
  const std::string overview = succeed({"--help"});
  for (const std::string& command :
       words("classify retrieve extract sweep evaluate predict query export segment status demo")) {
    EXPECT_THAT(overview, HasSubstr("chromatex " + command));
    EXPECT_THAT(succeed({command, "--help"}), HasSubstr("Example: chromatex " + command));
  }
  EXPECT_THAT(succeed({"--version"}), testing::StartsWith("chromatex 0."));
  EXPECT_THAT(refused({"clasify"}), HasSubstr("'classify'?"));
}

TEST_F(Terminal, CompletionOffersOptionsAndListItems) {
  const auto offers = [&](const std::string& line, int word) {
    return Process(
               {"bash", "-c",
                std::format(
                    R"(source <("$0" completion); COMP_WORDS=({}); COMP_CWORD={}; _chromatex; echo "${{COMPREPLY[*]}}")",
                    line, word),
                program_path()})
        .wait()
        .out;
  };
  EXPECT_EQ(offers("chromatex cl", 1), "classify\n");
  EXPECT_EQ(offers("chromatex sweep --va", 2), "--vary\n");
  EXPECT_EQ(offers("chromatex classify --spaces rgb,hsv", 3), "rgb,hsv\n");
}

TEST_F(Terminal, TheDemoShowsThatSelectionMatters) {
  succeed({"demo", "--out", out}, 2);
  const auto runs = read_json(out / "classification/result.json")["runs"];
  EXPECT_GT(runs["sfs"]["accuracy"], double(runs["none"]["accuracy"]) + 0.03);
  EXPECT_GT(read_json(out / "retrieval/result.json")["precision"], 0.6);
  succeed({"segment", files_below(out / "scenes")[0], "--out", scratch / "stages.png"});
  EXPECT_THAT(read_file(scratch / "stages.png"), testing::StartsWith("\x89PNG"));
}

}  // namespace
}  // namespace chromatex
