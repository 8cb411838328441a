#include <format>
#include <map>
#include <set>

#include "end_to_end/sets.hpp"
#include "image/encode.hpp"
#include "image/synthetic/synthetic.hpp"

namespace chromatex {
namespace {

using SavedModel = Job;

TEST_F(SavedModel, RepeatsEveryReportedPredictionFromTheFileAlone) {
  for (const char* options :
       {"--search none", "--search sfs --metric range --neighbours 5 --crop 40",
        "--features neutrosophic,lbp --resize 32 --search sfs --metric blocks"}) {
    run_job("classify", textures, out, std::format("--max-features 5 --robustness 0 {}", options));
    fs::copy(out / "model.h5", scratch / "moved.h5", fs::copy_options::overwrite_existing);
    const std::string printed = succeed({"predict", scratch / "moved.h5", textures});
    std::map<std::string, Words> predicted;
    for (const Words& row : csv_rows(printed))
      predicted[row[0]] = {row.begin() + 1, row.begin() + 5};
    const auto reported = csv_rows(read_file(out / "predictions.csv"));
    ASSERT_EQ(reported.size(), 25);
    for (const Words& row : std::span(reported).subspan(1)) {
      EXPECT_EQ(predicted[textures / row[0]], (Words{row[2], row[4], row[5], row[6]})) << options;
    }
    EXPECT_EQ(succeed({"predict", scratch / "moved.h5", textures}, 3), printed);
  }
}

TEST_F(SavedModel, FlagsForeignImagesAndFewOthers) {
  run_job("classify", textures, out, "--search none --robustness 0");
  const auto flagged = [&](const fs::path& folder) {
    const auto rows = csv_rows(succeed({"predict", out / "model.h5", folder}));
    return double(std::ranges::count(rows, "1", [](const Words& row) { return row[4]; })) /
           (rows.size() - 1);
  };
  EXPECT_GT(flagged(scenes), 0.95);
  EXPECT_LT(flagged(textures), 0.1);
  EXPECT_THAT(run_chromatex({"predict", out / "model.h5", files_below(scenes)[0]}).err,
              HasSubstr("the label is a guess: 1 of 1"));
}

// Held out, 120 lies a sixth of the range from its neighbour. A quarter more is 25 of 120.
TEST_F(SavedModel, TheFarthestHeldOutRowOfAnyFoldSetsWhatIsFamiliar) {
  std::string csv = "label,split,f\nlow,test,2.5\n";
  for (int value : {0, 1, 2, 3, 4, 100, 101, 102, 103, 120}) {
    csv += std::format("{},train,{}\n", value < 50 ? "low" : "high", value);
  }
  run_job("classify", scratch.write("table.csv", csv), out, "--table --metric range --search none");
  const auto rows = csv_rows(
      succeed({"predict", out / "model.h5", scratch.write("new.csv", "path,f\na,144\nb,146\n")}));
  EXPECT_EQ((Words{rows.at(1)[4], rows.at(2)[4]}), (Words{"0", "1"}));
}

TEST_F(SavedModel, RefitIndexesAllRowsAndKeepsTheRate) {
  const auto plain = run_job("classify", textures, out, quick);
  EXPECT_EQ(run_job("classify", textures, out, quick + " --refit")["accuracy"], plain["accuracy"]);
  const auto rows = csv_rows(succeed({"predict", out / "model.h5", textures}));
  EXPECT_EQ(std::ranges::count(rows, "0", [](const Words& row) { return row[3]; }), 48);
}

TEST_F(SavedModel, ATiledImageGetsEachTileTheVoteAndAMap) {
  run_job("classify", textures, out, quick + " --tile 24");
  const fs::path large =
      scratch.write("large.png", encode_png(synthetic_texture(1, 99, 100, 1).view()));
  const auto rows =
      csv_rows(succeed({"predict", out / "model.h5", large, "--maps", scratch / "maps"}, 2));
  ASSERT_EQ(rows.size(), 2 + 16);
  EXPECT_EQ(rows[1][1], texture_class_name(1));
  EXPECT_EQ(rows[1][5], "");
  EXPECT_EQ((Words{rows[17][5], rows[17][6]}), (Words{"72", "72"}));
  EXPECT_THAT(read_file(rows[1][8]), testing::StartsWith("\x89PNG"));
}

TEST_F(SavedModel, ProbabilitiesFollowTheReleasedColumnsAndAddUpToOne) {
  for (const char* tile : {"", " --tile 24"}) {
    run_job("classify", textures, out, quick + tile);
    const auto rows = csv_rows(succeed(
        {"predict", out / "model.h5", files_below(textures)[0], "--probabilities", "--skip-maps"}));
    const size_t first = *tile == 0 ? 5 : 9;
    ASSERT_EQ(rows[0].size(), first + 5);
    EXPECT_EQ(rows[0][first], "probability");
    for (const Words& row : std::span(rows).subspan(1)) {
      const auto own = std::ranges::find(rows[0], "p:" + row[1]) - rows[0].begin();
      EXPECT_EQ(row.at(own), row[first]);
      double sum = 0;
      for (const std::string& cell : std::span(row).subspan(first + 1)) sum += std::stod(cell);
      EXPECT_NEAR(sum, 1, 1e-5);
    }
  }
}

TEST_F(SavedModel, RanksShareATableAndJudgeItsFaultsAsOne) {
  std::string train = "label;f;g\n";
  for (int row = 0; row < 40; ++row)
    train += std::format("c{};{};{}\n", row % 2, row % 2 * 50 + row % 7, row * row % 11);
  run_job("classify", scratch.write("train.csv", train), out, "--table --search none");
  // Only the first row shows that the commas of the others are decimal.
  std::string csv = "f;g\n0,5;1\n";
  for (int row = 0; row < 100; ++row) csv += std::format("{},125;{}\n", 1 + row * 7 % 60, row % 5);
  const Words command{"predict", out / "model.h5", scratch.write("new.csv", csv)};
  const std::string printed = succeed(command);
  EXPECT_EQ(csv_rows(printed).size(), 102);
  EXPECT_EQ(succeed(command, 3), printed);
  scratch.write("new.csv", csv + "NaN;1\n1;2\n");
  EXPECT_THAT(refused(command, 3), HasSubstr("line 103"));
}

TEST_F(SavedModel, NoOptionIsDroppedSilently) {
  run_job("classify", textures, out, quick);
  const fs::path image = files_below(textures)[0];
  EXPECT_THAT(refused({"predict", out / "model.h5", image, "--maps", scratch / "maps"}),
              HasSubstr("--maps needs tiles"));
  const Ended ended =
      run_chromatex({"predict", out / "model.h5", image, "--bit-depth", "12", "--mask-value", "3"});
  EXPECT_EQ(ended.status, 0);
  EXPECT_THAT(ended.err, HasSubstr("--bit-depth has no effect"));
  EXPECT_THAT(ended.err, HasSubstr("no input has a mask"));
}

TEST_F(SavedModel, BadImagesAreListedAndTheRestPredicted) {
  run_job("classify", textures, out, quick);
  const Ended ended = run_chromatex(
      {"predict", out / "model.h5", files_below(textures)[0], scratch.write("bad.png", "text")});
  EXPECT_EQ(ended.status, 2);
  EXPECT_EQ(csv_rows(ended.out).size(), 2);
  EXPECT_THAT(ended.err, HasSubstr("bad.png"));
  EXPECT_THAT(refused({"predict", out / "features.h5", textures}),
              HasSubstr("not a chromatex model"));
  EXPECT_THAT(refused({"predict", out / "result.json", textures}), HasSubstr("chromatex model"));
}

TEST_F(SavedModel, AnIndexHoldsEveryImageAndEachFindsItselfFirst) {
  const std::vector<fs::path> files = files_below(textures);
  for (int k = 0; k < 10; ++k) {
    scratch.write(std::format("plain/{}.png", k), read_file(files[k]));
    scratch.write(std::format("two/{}/{}.png", k % 2, k), read_file(files[k + 12 * (k % 2)]));
  }
  for (const char* name : {"plain", "two"}) {
    run_job("retrieve", scratch / name, out, "--spaces rgb --search none --robustness 0");
    const auto rows = csv_rows(succeed({"query", out / "model.h5", scratch / name, "--top", "50",
                                        "--sheet", scratch / "sheet.html"}));
    ASSERT_EQ(rows.size(), 1 + 10 * 10) << name;
    for (size_t first = 1; first < rows.size(); first += 10) {
      EXPECT_EQ(scratch / name / rows[first][2], rows[first][0]);
      EXPECT_EQ(rows[first][3], "0");
      EXPECT_GT(std::stod(rows[first + 1][3]), 0);
    }
    EXPECT_THAT(read_file(scratch / "sheet.html"), HasSubstr("data:image/jpeg"));
  }
}

TEST_F(SavedModel, ClassesThatOneFeatureSeparatesStillGiveEachQueryItsOwnList) {
  std::string csv = "label,separator,other\n";
  for (int row = 0; row < 40; ++row)
    csv += std::format("class{},{},{}\n", row % 2, row % 2 * 1000 + row, row * row % 41);
  const fs::path table = scratch.write("table.csv", csv);
  for (const char* options : {"", " --max-features 1", " --max-features 1 --metric pca"}) {
    run_job("retrieve", table, out, std::format("--table --top 3 --search sfs{}", options));
    for (const Words& row : csv_rows(succeed({"query", out / "model.h5", table, "--top", "1"}))) {
      EXPECT_TRUE(row[0] == "query" || row[0] == row[2]) << row[0] << options;
    }
  }
}

TEST_F(SavedModel, ASmallIndexIsChosenAtADepthThatTellsModelsApart) {
  const auto deep = run_job("retrieve", textures, out, quick);
  EXPECT_THAT(deep["warnings"].dump(), HasSubstr("compared at 4"));
  const auto shallow = run_job("retrieve", textures, out, quick + " --top 4");
  EXPECT_GT(deep["validation"], 0.5);
  for (const char* field : {"validation", "chosen", "map"}) EXPECT_EQ(deep[field], shallow[field]);
  EXPECT_LE(deep["precision"], 6.0 / 20 + 1e-9);
}

TEST_F(SavedModel, PredictsAPartlyLabelledList) {
  run_job("classify", textures, out, quick);
  const fs::path list = manifest(
      "path,label", [](int number, const std::string& label) { return number % 2 ? label : ""; });
  EXPECT_EQ(csv_rows(succeed({"predict", out / "model.h5", list})).size(), 49);
}

TEST_F(SavedModel, QueriesRepeatThePrecisionUnderExpansion) {
  const auto result = run_job("retrieve", scenes, out,
                              "--features lbp --metric pca --expand 4 --search none --protocol "
                              "paper --top 8 --robustness 0");
  const auto rows = csv_rows(succeed({"query", out / "model.h5", scenes, "--top", "8"}));
  const auto hits = std::ranges::count_if(
      rows, [](const Words& row) { return fs::path(row[0]).parent_path().filename() == row[4]; });
  EXPECT_NEAR(result["precision"], hits / (160.0 * 8), 1e-12);
  EXPECT_NEAR(result["recall"], hits / (160.0 * 20), 1e-12);
}

TEST_F(SavedModel, WhatExportWritesTableReadsWithTheSameResult) {
  for (const std::string cut : {"", " --tile 24"}) {
    // A table has no pixels to alter.
    const auto images =
        run_job("classify", textures, out, std::format("{} --augment 0{}", quick, cut));
    const fs::path table = scratch.write("features.csv", succeed({"export", out}));
    const auto rows = run_job("classify", table, scratch / "table", "--table --max-features 6");
    for (const char* search : {"sfs", "none"}) {
      for (const char* field : {"accuracy", "validation", "interval", "path"}) {
        EXPECT_EQ(rows["runs"][search][field], images["runs"][search][field]) << field;
      }
    }
    EXPECT_TRUE(succeed({"export", scratch / "table"}) == read_file(table));
    EXPECT_EQ(csv_rows(succeed({"predict", scratch / "table/model.h5", table})).size(),
              csv_rows(read_file(table)).size());
  }
}

}  // namespace
}  // namespace chromatex
