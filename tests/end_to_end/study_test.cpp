#include <map>

#include "end_to_end/sets.hpp"

namespace chromatex {
namespace {

class GroupedStudy : public Job {
 protected:
  /// The cells of a CSV text's column, by path.
  static std::map<std::string, std::string> column(const std::string& csv,
                                                   const std::string& name) {
    const std::vector<Words> rows = csv_rows(csv);
    const size_t at = std::ranges::find(rows[0], name) - rows[0].begin();
    std::map<std::string, std::string> cells;
    for (const Words& row : std::span(rows).subspan(1))
      cells[row[0]] = at < row.size() ? row[at] : "";
    return cells;
  }

  fs::path patients() const {
    return manifest("path,label,group", [](int number, const std::string& label) {
      return std::format("{},p{}", label, number % 6);
    });
  }

  const std::string plain = quick + " --search none ";
};

TEST_F(GroupedStudy, LeavingOutEachGroupIsRepeatedFromTheExport) {
  const auto result = run_job("classify", patients(), out, plain + "--folds groups");
  EXPECT_EQ(result["folds"], 6);
  EXPECT_EQ(result["test"], 48);
  EXPECT_EQ(result["independent"], "groups");
  const std::string exported = succeed({"export", out});
  const auto groups = column(exported, "group");
  EXPECT_EQ(column(exported, "fold"), groups);
  for (const auto& [path, nearest] : column(read_file(out / "predictions.csv"), "nearest")) {
    EXPECT_NE(groups.at(path), groups.at(nearest));
  }
  const auto again = run_job("classify", scratch.write("table.csv", exported), scratch / "again",
                             "--table --search none --folds own");
  EXPECT_EQ(again["folds"], 6);
  EXPECT_EQ(again["test_groups"], 6);
  EXPECT_EQ(column(read_file(scratch / "again/split.csv"), "fold"), groups);
}

TEST_F(GroupedStudy, ExportGivesTheMadeSplitUntilTheRowsChange) {
  const fs::path data = own_textures();
  EXPECT_EQ(run_job("classify", data, out, plain)["independent"], "images");
  const auto sides = column(succeed({"export", out}), "split");
  const auto tested = column(read_file(out / "predictions.csv"), "label");
  ASSERT_EQ(sides.size(), 48);
  for (const auto& [path, side] : sides) EXPECT_EQ(side, tested.contains(path) ? "test" : "train");

  fs::remove(files_below(data)[0]);
  succeed(Words{"extract", data, "--out", out} + words("--features haralick --spaces rgb"));
  EXPECT_THAT(column(succeed({"export", out}), "split"),
              testing::Each(testing::Pair(testing::_, "")));
}

TEST_F(GroupedStudy, RepeatsArePooledAndKeepTheFirstModel) {
  const auto once = run_job("classify", textures, out, plain + "--folds 2");
  const std::string model = read_file(out / "model.h5");
  const auto result = run_job("classify", textures, out, plain + "--folds 2 --repeats 3", 2);
  const std::vector<double> rates = result["repeats"];
  ASSERT_EQ(rates.size(), 3);
  EXPECT_EQ(rates[0], once["accuracy"]);
  EXPECT_NEAR(result["accuracy"], (rates[0] + rates[1] + rates[2]) / 3, 1e-6);
  EXPECT_EQ(result["test"], 48);
  EXPECT_EQ(csv_rows(read_file(out / "predictions.csv")).size(), 1 + 3 * 48);
  EXPECT_TRUE(read_file(out / "model.h5") == model);
  const std::string split = read_file(out / "split.csv");
  EXPECT_NE(column(split, "fold"), column(split, "repeat_3"));

  const auto half = run_job("classify", textures, out, plain);
  EXPECT_EQ(run_job("classify", textures, out, plain + "--repeats 2")["repeats"][0],
            half["accuracy"]);
}

TEST_F(GroupedStudy, BadFoldsStopBeforeExtraction) {
  const fs::path list = manifest("path,label,fold",
                                 [](int, const std::string& label) { return label + "," + label; });
  EXPECT_THAT(refused({"classify", list, "--out", out, "--folds", "own"}),
              HasSubstr("only one class"));
  EXPECT_THAT(refused({"classify", list, "--out", out, "--folds", "groups"}),
              HasSubstr("--group-pattern"));
  EXPECT_THAT(refused({"classify", list, "--out", out, "--folds", "patients"}),
              HasSubstr("groups, own"));
  EXPECT_FALSE(fs::exists(out / "features.h5"));
}

TEST_F(GroupedStudy, KathersPatientsAreEachLeftOutOnce) {
  const auto data = shared_path("data/kather");
  if (!data) GTEST_SKIP() << "needs the Kather tiles";
  const auto result =
      run_job("classify", *data, out, plain + R"(--group-pattern HE-(\d+) --folds groups)");
  EXPECT_EQ(result["folds"], 10);
  EXPECT_EQ(result["test"], 115);
  for (const auto& [path, fold] : column(read_file(out / "split.csv"), "fold")) {
    EXPECT_THAT(path, HasSubstr("HE-" + fold));
  }
}

}  // namespace
}  // namespace chromatex
