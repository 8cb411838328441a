#include <format>

#include "end_to_end/sets.hpp"
#include "image/encode.hpp"
#include "image/synthetic/synthetic.hpp"

namespace chromatex {
namespace {

class Inputs : public Job {
 protected:
  /// The feature cells of each exported row.
  std::vector<Words> features(const fs::path& data, const std::string& options) const {
    run_job("extract", data, out, options);
    std::vector<Words> rows = csv_rows(succeed({"export", out}));
    rows.erase(rows.begin());
    for (Words& row : rows) row.erase(row.begin(), row.begin() + 4);
    return rows;
  }

  static std::string sixteen_bit(const Image& image, int most) {
    std::string file = std::format("P6 {} {} 65535\n", image.width, image.height);
    for (uint8_t value : image.rgb) {
      const int deep = (value * most + 127) / 255;
      file += {char(deep >> 8), char(deep & 255)};
    }
    return file;
  }

  const Image picture = synthetic_texture(0, 0, 100, 1);
};

TEST_F(Inputs, BadImagesAreAllListedGoodWorkIsKeptAndSkippingGoesOn) {
  const fs::path data = own_textures();
  const std::vector<fs::path> files = files_below(data);
  fs::resize_file(files[0], 0);
  fs::resize_file(files[13], 900);
  write_file(files[30], encode_png(Image(1, 1).view()));
  const std::string message = refused(Words{"classify", data, "--out", out} + words(quick));
  for (int k : {0, 13, 30})
    EXPECT_THAT(message, HasSubstr(fs::relative(files[k], data).string() + ": "));
  const auto result = run_job("classify", data, out, quick + " --skip-bad");
  EXPECT_EQ(extracted(), 0);
  EXPECT_EQ(result["skipped"].size(), 3);
  EXPECT_EQ(int(result["train"]) + int(result["test"]), 45);
  EXPECT_EQ(csv_rows(succeed({"export", out})).size(), 46);
}

TEST_F(Inputs, DeletingASkippedImageLeavesThePredictionsWithTheirImages) {
  const fs::path data = own_textures();
  const fs::path torn = files_below(data)[0];
  spoil_pixels(torn);
  run_job("classify", data, out, quick + " --skip-bad");
  const std::string before = read_file(out / "predictions.csv");
  fs::remove(torn);
  run_job("classify", data, out, quick + " --skip-bad");
  EXPECT_EQ(read_file(out / "predictions.csv"), before);
}

TEST_F(Inputs, EveryManifestProblemComesAtOnceBeforeAnyWork) {
  const std::vector<fs::path> files = files_below(textures);
  const fs::path list = scratch.write(
      "list.csv",
      std::format("path,label\n{},a\n{},\ngone.png,b\n", files[0].string(), files[1].string()));
  EXPECT_THAT(refused({"classify", list, "--out", out}),
              AllOf(HasSubstr("line 3"), HasSubstr("line 4: gone.png")));
  EXPECT_FALSE(fs::exists(out / "features.h5"));
}

TEST_F(Inputs, ADryRunCountsForecastsFindsDamageAndWritesNothing) {
  const fs::path data = own_textures();
  EXPECT_THAT(succeed({"classify", data, "--out", out, "--dry-run"}),
              AllOf(HasSubstr("48 images in 4 classes"), HasSubstr("groups"), HasSubstr("time"),
                    HasSubstr("memory"), HasSubstr("disk")));
  fs::resize_file(files_below(data)[7], 900);
  write_file(files_below(data)[9], encode_png(Image(5, 5).view()));
  fs::create_symlink("nowhere.png", files_below(data)[0].parent_path() / "link.png");
  EXPECT_THAT(refused({"classify", data, "--out", out, "--dry-run"}), HasSubstr("3 bad images"));
  EXPECT_FALSE(fs::exists(out));
}

TEST_F(Inputs, OneClassExtractsButDoesNotClassify) {
  const fs::path list = manifest("path,label", [](int, const std::string&) { return "same"; });
  EXPECT_EQ(run_job("extract", list, out, quick)["extracted"], 48);
  EXPECT_THAT(refused({"classify", list, "--out", out}), HasSubstr("only the class 'same'"));
  const fs::path lone = manifest("path,label", [](int number, const std::string& label) {
    return number == 0 ? "lone" : label;
  });
  EXPECT_THAT(refused({"classify", lone, "--out", out}), HasSubstr("'lone' has only one"));
}

TEST_F(Inputs, TwelveBitsInSixteenNeedTheOptionUnlessAnotherImageIsBright) {
  scratch.write("eight/a.png", encode_png(picture.view()));
  scratch.write("twelve/a.ppm", sixteen_bit(picture, 4095));
  EXPECT_THAT(refused({"extract", scratch / "twelve", "--out", out}), HasSubstr("--bit-depth"));
  const std::vector<Words> expected = features(scratch / "eight", quick);
  EXPECT_EQ(features(scratch / "twelve", quick + " --bit-depth 12"), expected);
  scratch.write("twelve/b.ppm", sixteen_bit(picture, 65534));
  const std::vector<Words> mixed = features(scratch / "twelve", quick);
  EXPECT_NE(mixed[0], expected[0]);
  EXPECT_EQ(mixed[1], expected[0]);
}

TEST_F(Inputs, TilesOfACropEqualTheSamePixelsAsFilesOnAnyRankCount) {
  scratch.write("whole/a.png", encode_png(picture.view()));
  for (int k = 0; k < 9; ++k) {
    scratch.write(std::format("cut/{}.png", k),
                  encode_png(picture.view().part({10 + 25 * (k % 3), 10 + 25 * (k / 3), 25, 25})));
  }
  run_job("extract", scratch / "whole", out, "--crop 80 --tile 25", 3);
  EXPECT_THAT(succeed({"export", out}), HasSubstr("\na.png#x=35&y=60,"));
  const std::vector<Words> tiles = features(scratch / "whole", "--crop 80 --tile 25");
  EXPECT_EQ(extracted(), 0);
  EXPECT_TRUE(tiles == features(scratch / "cut", ""));
}

TEST_F(Inputs, MaskedTilesAreLeftOutAndPixelsOutsideChangeNothing) {
  Image mask(100, 100);
  Image painted = picture;
  for (int y = 0; y < 100; ++y) {
    std::fill_n(mask.pixel(0, y), 3 * 38, 255);
    std::fill_n(painted.pixel(38, y), 3 * 62, 9);
  }
  scratch.write("mask.png", encode_png(mask.view()));
  const auto list_for = [&](const Image& image) {
    scratch.write("a.png", encode_png(image.view()));
    return scratch.write("list.csv", "path,mask\na.png,mask.png\n");
  };
  for (const std::string options : {"--tile 25", "--shrink 61"}) {
    const std::vector<Words> rows = features(list_for(picture), options);
    EXPECT_EQ(rows.size(), options == "--tile 25" ? 8 : 1);
    EXPECT_TRUE(features(list_for(painted), options) == rows);
  }
  EXPECT_THAT(refused({"extract", list_for(picture), "--out", out, "--features", "neutrosophic"}),
              HasSubstr("mask"));
}

TEST_F(Inputs, ExportGroupsTheRegionsOfOnePicture) {
  Image mask(100, 100);
  std::fill_n(mask.rgb.begin(), 3 * 100 * 40, 255);
  scratch.write("mask.png", encode_png(mask.view()));
  for (const char* name : {"a.png", "copy.png"}) scratch.write(name, encode_png(picture.view()));
  succeed(Words{"extract", scratch.write("list.csv", "path,mask\na.png,\ncopy.png,mask.png\n"),
                "--out", out});
  const auto rows = csv_rows(succeed({"export", out}));
  EXPECT_EQ((Words{rows.at(1)[3], rows.at(2)[3]}), (Words{"a.png", "a.png"}));
}

TEST_F(Inputs, LabelsStayTextInEveryFile) {
  const char* labels[] = {"=1+1", "<b>x", "01", "1"};
  const auto result = run_job(
      "classify",
      manifest("path,label", [&](int number, const std::string&) { return labels[number / 12]; }),
      out, quick);
  EXPECT_EQ(result["by_class"].size(), 4);
  EXPECT_THAT(read_file(out / "report.html"), Not(HasSubstr("<b>x")));
  for (const std::string& csv :
       {read_file(out / "predictions.csv"), read_file(out / "classes.csv"),
        succeed({"export", out}), succeed({"predict", out / "model.h5", textures})}) {
    EXPECT_THAT(csv, AllOf(HasSubstr("'=1+1"), Not(HasSubstr(",=1+1")), Not(HasSubstr("\n=1+1"))));
  }
}

TEST_F(Inputs, TheUsersFilesInTheOutputFolderAreNeverLost) {
  const std::string list =
      read_file(manifest("path,label", [](int, const std::string& label) { return label; }));
  EXPECT_THAT(refused({"classify", scratch.write("out/split.csv", list), "--out", out}),
              HasSubstr("name of a result file"));
  for (const char* name : {"list.csv", "timing.json", "survey.h5"}) write_file(out / name, list);
  const Ended ended =
      Process(chromatex_command(words("classify list.csv --out . " + quick)), out).wait();
  EXPECT_EQ(ended.status, 0) << ended.err;
  for (const char* name : {"split.csv.kept", "timing.json.kept", "survey.h5.kept"}) {
    EXPECT_EQ(read_file(out / name), list);
  }
  EXPECT_THAT(refused({"query", out / "model.h5", textures, "--sheet", out / "model.h5"}),
              HasSubstr("must end in .html"));
}

TEST_F(Inputs, TheOutputFolderMayLieInsideTheData) {
  const fs::path data = own_textures();
  const auto first = run_job("classify", data, data / "results", quick + " --tile 24");
  succeed({"predict", data / "results/model.h5", data, "--maps", data / "maps"});
  EXPECT_EQ(run_job("classify", data, data / "results", quick + " --tile 24"), first);
}

TEST_F(Inputs, LimitsAreRefusedUnderACapOnMemoryAndTime) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "the address sanitizer cannot start under a cap on address space";
#endif
  const auto capped = [&](const Words& arguments) {
    const Ended ended =
        Process(Words{"prlimit", "--as=2000000000", "--cpu=10"} +
                chromatex_command(arguments + Words{"--out", out, "--threads", "2"}))
            .wait();
    EXPECT_EQ(ended.status, 2) << ended.err;
    return ended.err;
  };
  scratch.write("huge/a.ppm", "P6 60000 60000 255\n");
  EXPECT_THAT(capped({"extract", scratch / "huge"}), HasSubstr("limit"));
  std::string many = "2";
  for (int value = 3; value < 200; ++value) many += std::format(",{}", value);
  EXPECT_THAT(capped({"extract", textures, "--levels", many, "--distances", many}),
              HasSubstr("limit of 200000 features"));
  EXPECT_THAT(capped({"sweep", textures, "--vary", "seed=" + many, "--vary", "top=" + many}),
              HasSubstr("limit of 10000 cells"));
  fs::resize_file(scratch.write("list.csv", "path\n"), size_t{3} << 30);
  EXPECT_THAT(capped({"extract", scratch / "list.csv"}), HasSubstr("limit"));
  EXPECT_THAT(
      capped({"extract", scratch.write("wide.csv", std::string(300000, ',') + "x\n"), "--table"}),
      HasSubstr("limit"));
}

}  // namespace
}  // namespace chromatex
