#include <format>
#include <map>
#include <set>

#include "end_to_end/sets.hpp"
#include "image/encode.hpp"
#include "image/resize.hpp"
#include "image/synthetic/synthetic.hpp"

namespace chromatex {
namespace {

class Honesty : public Job {
 protected:
  fs::path noise_table(int rows, int columns) const {
    RandomStream random(1, "noise");
    std::string csv = "label";
    for (int c = 0; c < columns; ++c) csv += std::format(",f{}", c);
    for (int row = 0; row < rows; ++row) {
      csv += std::format("\nclass{}", row % 2);
      for (int c = 0; c < columns; ++c) csv += std::format(",{:.3f}", random.normal());
    }
    return scratch.write("noise.csv", csv + "\n");
  }

  /// Each image has its own tint, and nothing marks its class.
  fs::path tinted_images(int per_class) const {
    RandomStream random(1, "tints");
    for (int number = 0; number < 2 * per_class; ++number) {
      Image image(64, 64);
      const size_t tint[] = {random.below(200), random.below(200), random.below(200)};
      for (size_t k = 0; k < image.rgb.size(); ++k)
        image.rgb[k] = uint8_t(tint[k % 3] + random.below(56));
      scratch.write(std::format("tints/class{}/{}.png", number % 2, number),
                    encode_png(image.view()));
    }
    return scratch / "tints";
  }
};

TEST_F(Honesty, NoiseScoresChanceInValidationAndTestForEverySearch) {
  const auto result =
      run_job("classify", noise_table(300, 2000), out,
              "--table --search sfs,sffs,aco,none --max-features 20 --ant-rounds 10");
  ASSERT_EQ(result["runs"].size(), 4);
  for (const auto& run : result["runs"]) {
    EXPECT_NEAR(run["accuracy"], 0.5, 0.13);
    EXPECT_LT(run["validation"], 0.68);
  }
}

TEST_F(Honesty, ValidationGainsNothingFromTryingManySizes) {
  const fs::path data = noise_table(120, 500);
  constexpr int seeds = 12;
  double validation = 0, luckiest_size = 0;
  for (int seed = 1; seed <= seeds; ++seed) {
    const auto run = run_job("classify", data, out,
                             std::format("--table --search sfs --seed {}", seed))["runs"]["sfs"];
    validation += double(run["validation"]) / seeds;
    double best = 0;
    for (const auto& step : run["path"]) best = std::max(best, step.value("validation", 0.0));
    luckiest_size += best / seeds;
  }
  EXPECT_NEAR(validation, 0.5, 0.05);
  EXPECT_GT(luckiest_size, validation + 0.06);
}

TEST_F(Honesty, TilesOfOneImageStayTogetherUnlessGroupsAreIgnored) {
  const fs::path data = tinted_images(60);
  const auto grouped = run_job("classify", data, out, quick + " --tile 16 --metric range");
  EXPECT_NEAR(grouped["accuracy"], 0.5, 0.2);
  EXPECT_EQ(grouped["test_groups"], 60);
  EXPECT_EQ(grouped["images"], 60);
  EXPECT_GT(double(grouped["interval"][1]) - double(grouped["interval"][0]), 0.12);
  const auto leaky =
      run_job("classify", data, out, quick + " --tile 16 --metric range --ignore-groups");
  EXPECT_GT(leaky["accuracy"], 0.8);
  EXPECT_EQ(leaky["optimistic"], true);
}

TEST_F(Honesty, TooFewGroupsStopBeforeExtraction) {
  const fs::path list = manifest("path,label,group",
                                 [](int, const std::string& label) { return label + "," + label; });
  EXPECT_THAT(refused({"classify", list, "--out", out}),
              AllOf(HasSubstr("too few groups"), HasSubstr("--ignore-groups")));
  EXPECT_FALSE(fs::exists(out / "features.h5"));
}

TEST_F(Honesty, TestLabelsChangeNothingInTheModel) {
  const auto model_with = [&](bool shuffled) {
    const fs::path folder = scratch / (shuffled ? "shuffled" : "plain");
    run_job("classify",
            manifest("path,label,split",
                     [&](int number, const std::string& label) {
                       if (number % 3 != 0) return label + ",train";
                       return (shuffled ? std::format("a{}", number % 5) : label) + ",test";
                     }),
            folder, "--spaces rgb --max-features 6 --robustness 4");
    return read_file(folder / "model.h5");
  };
  EXPECT_TRUE(model_with(true) == model_with(false));
  EXPECT_EQ(read_json(scratch / "shuffled/result.json")["unseen_classes"].size(), 5);
}

TEST_F(Honesty, CopiesAndGroupsAcrossTheUsersSplitAreCountedAndCopiesLeftOut) {
  const fs::path list =
      manifest("path,label,split,group", [](int number, const std::string& label) {
        return std::format("{},{},{}", label, number % 2 ? "test" : "train",
                           number < 2 ? "patient" : "");
      });
  // The same pixels in a file with other bytes.
  const fs::path original = files_below(textures)[2];
  scratch.write("copy.png", read_file(original) + "trailer");
  scratch.write("manifest.csv",
                read_file(list) +
                    std::format("copy.png,{},test,\n", original.parent_path().filename().string()));
  const auto result = run_job("classify", list, out, quick);
  EXPECT_EQ(result["test"], 24);
  EXPECT_EQ(result["overlap"],
            nlohmann::json({{"identical_images", 1}, {"near_copies", 0}, {"shared_groups", 1}}));
  EXPECT_THAT(read_file(out / "summary.txt"), HasSubstr("identical to a training image"));
}

TEST_F(Honesty, NearCopiesAreOneGroupAndLeaveTheUsersTestSet) {
  for (int k = 0; k < 24; ++k) {
    const Image image = synthetic_texture(k % 2, k, 64, 1);
    scratch.write(std::format("data/{}/{}/{}.png", k < 12 ? "train" : "test", k % 2, k),
                  encode_png(image.view()));
    if (k >= 5) continue;
    scratch.write(std::format("data/test/{}/again{}.jpg", k % 2, k),
                  encode_jpeg(resize(image.view(), 56, 56).view(), 90));
  }
  const auto own = run_job("classify", scratch / "data", out, quick + " --search none");
  EXPECT_EQ(own["test"], 12);
  EXPECT_EQ(own["overlap"]["near_copies"], 5);
  const auto folds =
      run_job("classify", scratch / "data", out, quick + " --search none --folds 2", 2);
  EXPECT_EQ(extracted(), 0);
  EXPECT_EQ(folds["test"], 29);
  EXPECT_EQ(folds["test_groups"], 24);
}

TEST_F(Honesty, OldTestRowsStayTestRowsAsTheDataChanges) {
  const fs::path data = own_textures();
  const auto sides = [&] {
    run_job("classify", data, out, quick);
    std::map<std::string, std::string> found;
    for (const Words& row : csv_rows(read_file(out / "split.csv"))) found[row[0]] = row[2];
    return found;
  };
  const auto before = sides();
  const std::vector<fs::path> files = files_below(data);
  const std::vector<fs::path> spare = files_below(scenes);
  fs::copy(spare[0], files[5], fs::copy_options::overwrite_existing);
  for (int k = 1; k <= 6; ++k)
    fs::copy(spare[k], files[k * 7].parent_path() / std::format("0-new{}.png", k));
  const auto after = sides();
  EXPECT_EQ(extracted(), 7);
  EXPECT_EQ(after.size(), before.size() + 6);
  for (const auto& [path, side] : before) EXPECT_EQ(after.at(path), side) << path;
}

TEST_F(Honesty, TestRowsFollowTheirContentWhenRowsAreRenumbered) {
  std::vector<std::string> lines(40);
  for (int row = 0; row < 40; ++row) lines[row] = std::format("class{},{}\n", row % 2, row);
  const auto test_lines = [&] {
    std::string csv = "label,f\n";
    for (const std::string& line : lines) csv += line;
    run_job("classify", scratch.write("table.csv", csv), out, "--table");
    const auto sides = csv_rows(read_file(out / "split.csv"));
    std::set<std::string> tested;
    for (size_t row = 0; row < lines.size(); ++row) {
      if (sides[row + 1][2] == "test") tested.insert(lines[row]);
    }
    return tested;
  };
  const auto before = test_lines();
  std::rotate(lines.begin(), lines.begin() + 3, lines.end());
  EXPECT_EQ(test_lines(), before);
}

TEST_F(Honesty, AnImageOnBothSidesUnderDifferentMasksIsASharedGroup) {
  Image mask(48, 48);
  std::fill(mask.rgb.begin() + 3, mask.rgb.end(), 255);
  scratch.write("mask.png", encode_png(mask.view()));
  const fs::path list = manifest("path,label,split,mask", [](int number, const std::string& label) {
    return label + (number % 2 ? ",test," : ",train,");
  });
  const fs::path original = files_below(textures)[0];
  fs::copy(original, scratch / "copy.png");
  scratch.write("manifest.csv",
                read_file(list) + std::format("copy.png,{},test,mask.png\n",
                                              original.parent_path().filename().string()));
  const auto result = run_job("classify", list, out, quick);
  EXPECT_EQ(result["overlap"]["shared_groups"], 1);
  EXPECT_EQ(result["optimistic"], true);
}

TEST_F(Honesty, ASweepOverFoldsSaysThatItsBestRateIsOptimisticAndStoresAreShared) {
  const auto sweep = run_job("sweep", textures, out, quick + " --vary crop=32,40 --folds 2");
  EXPECT_THAT(sweep["warnings"].dump(), HasSubstr("optimistic"));
  run_job("sweep", textures, out, quick + " --vary crop=24,32,40");
  EXPECT_EQ(extracted(), 48);
  run_job("classify", textures, out, quick + " --crop 40");
  EXPECT_EQ(extracted(), 0);
  EXPECT_TRUE(fs::exists(out / "sweep.csv"));
}

TEST_F(Honesty, EqualTableRowsShareASide) {
  const std::string once = read_file(noise_table(100, 6));
  const auto twice =
      run_job("classify", scratch.write("twice.csv", once + once.substr(once.find('\n') + 1)), out,
              "--table");
  EXPECT_EQ(twice["test_groups"], 50);
  EXPECT_NEAR(twice["accuracy"], 0.5, 0.2);
  std::string coarse = "label,f,remark";
  for (int row = 0; row < 40; ++row) {
    coarse += std::format("\nclass{},{},{}", row % 2,
                          row % 4 == 0   ? "-0"
                          : row % 2 == 0 ? "0"
                                         : "1",
                          row * 7 % 11);
  }
  EXPECT_THAT(
      refused({"classify", scratch.write("coarse.csv", coarse), "--out", scratch / "coarse",
               "--table", "--exclude", "remark"}),
      AllOf(HasSubstr("too few groups"), HasSubstr("'class0', 'class1'"), HasSubstr("equal rows")));
}

TEST_F(Honesty, EveryTilingKeepsTheSameTestImages) {
  const fs::path data = own_textures();
  const auto test_images = [&](const std::string& options) {
    run_job("classify", data, out, quick + " --search none " + options);
    std::set<std::string> images;
    for (const Words& row : csv_rows(read_file(out / "split.csv"))) {
      if (row[2] == "test") images.insert(row[0].substr(0, row[0].find(".png")));
    }
    return images;
  };
  const auto before = test_images("--tile 24");
  // A new first image would change a fresh draw.
  fs::copy(files_below(scenes)[0], files_below(data)[0].parent_path() / "0-new.png");
  EXPECT_THAT(test_images("--tile 16"), testing::IsSupersetOf(before));
  EXPECT_THAT(test_images(""), testing::IsSupersetOf(before));
  EXPECT_EQ(files_below(out / "splits").size(), 1);
}

TEST_F(Honesty, OneTrainingGroupAClassIsTestedWithoutValidation) {
  const auto result =
      run_job("classify",
              manifest("path,label,split,group",
                       [](int number, const std::string& label) {
                         return label + (number % 2 ? ",test,site b" : ",train,site a");
                       }),
              out, quick);
  EXPECT_TRUE(result["validation"].is_null());
  EXPECT_EQ(result["chosen"], "none");
  EXPECT_THAT(result["warnings"].dump(), HasSubstr("too few training groups"));
}

TEST_F(Honesty, OuterFoldsTestEveryRowOnce) {
  const auto result = run_job("classify", textures, out, quick + " --folds 3");
  EXPECT_EQ(result["test"], 48);
  const auto rows = csv_rows(read_file(out / "predictions.csv"));
  ASSERT_EQ(rows.size(), 49);
  for (size_t k = 1; k < rows.size(); ++k)
    EXPECT_NE(rows[k][0], rows[k][4]) << "its own nearest training image";
}

TEST_F(Honesty, UnbalancedClassesGetABalancedRate) {
  std::string csv = "label,split,f\n";
  for (int row = 0; row < 20; ++row)
    csv += std::format("{},train,{}\n", row < 10 ? "low" : "high", row);
  csv += "low,test,1.5\nlow,test,2.5\nlow,test,3.5\nhigh,test,0.5\n";
  const auto result = run_job("classify", scratch.write("table.csv", csv), out, "--table");
  EXPECT_EQ(result["accuracy"], 0.75);
  EXPECT_EQ(result["balanced_accuracy"], 0.5);
  EXPECT_EQ(result["confusion"].size(), 2);
}

TEST_F(Honesty, SweepsRankByValidationAndCellsEqualPlainRuns) {
  const auto sweep = run_job(
      "sweep", textures, out,
      "--vary spaces=rgb,lab,rgb+lab --vary illuminant=d65,a --max-features 3 --robustness 4");
  EXPECT_EQ(extracted(), 48);
  ASSERT_EQ(sweep["cells"].size(), 6);
  for (size_t k = 1; k < 6; ++k)
    EXPECT_GE(sweep["cells"][k - 1]["validation"], sweep["cells"][k]["validation"]);
  EXPECT_THAT(read_file(out / "sweep.csv"),
              testing::StartsWith("spaces,illuminant,validation,accuracy,"));
  for (const auto& cell : sweep["cells"]) {
    if (cell["options"]["spaces"] != "lab" || cell["options"]["illuminant"] != "a") continue;
    EXPECT_EQ(
        run_job("classify", textures, out,
                "--features haralick --spaces lab --illuminant a --max-features 3 --robustness 4"),
        read_json(out / std::string(cell["folder"]) / "result.json"));
    EXPECT_EQ(extracted(), 0);
  }
}

TEST_F(Honesty, ASweepOverDepthsNamesNoOneDepth) {
  run_job("sweep", textures, out, quick + " --task retrieve --vary top=2,4");
  EXPECT_THAT(read_file(out / "summary.txt"), testing::StartsWith("Precision of 2 cells"));
}

TEST_F(Honesty, EveryCellOfASweepIsCheckedFirst) {
  EXPECT_THAT(refused(Words{"sweep", textures, "--out", out} +
                      words("--task retrieve --vary expand=2,100")),
              HasSubstr("would average all"));
}

TEST_F(Honesty, FeaturesCanBeForcedInAndLeftOut) {
  const std::string wanted = "haralick/rgb/n16/d1/c1c1/imc1";
  const auto result =
      run_job("classify", textures, out, quick + " --exclude */lab/* --force " + wanted);
  for (const auto& step : result["runs"]["sfs"]["path"])
    EXPECT_THAT(step["features"].dump(), HasSubstr(wanted));
  EXPECT_EQ(result["runs"]["none"]["size"], 78);
  EXPECT_THAT(result["runs"].dump(), Not(HasSubstr("/lab/")));
  EXPECT_THAT(refused({"classify", textures, "--out", out, "--force", "nothing*"}),
              HasSubstr("matches no feature"));
}

}  // namespace
}  // namespace chromatex
