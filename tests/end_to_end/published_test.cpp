#include <format>

#include "end_to_end/sets.hpp"
#include "image/decode.hpp"
#include "image/encode.hpp"
#include "image/resize.hpp"

namespace chromatex {
namespace {

/// Runs on OuTex, VisTex and Corel, which the project may not redistribute.
class Published : public Job {
 protected:
  void SetUp() override {
    if (!shared_path("data") || !shared_path("reference")) {
      GTEST_SKIP() << "the benchmark images and the NumPy check are not in ../shared";
    }
  }

  static fs::path list(const std::string& set) {
    return *shared_path("data") / set / "manifest.csv";
  }
  static Image image_of(const std::string& set, size_t number) {
    return decode(read_file(files_below(*shared_path("data") / set / "images").at(number)));
  }
  static std::string job(const std::string& name) {
    return "--job " + (source_folder() / "jobs" / name).string();
  }

  double check(const std::string& name, const fs::path& root = ".") const {
    return std::stod(run_python(read_file(source_folder() / "tests/end_to_end/reference_check.py"),
                                {*shared_path("reference"), name, out, root}));
  }
};

TEST_F(Published, TheFirstPaperIsReachedAndItsScoresMatchNumPy) {
  const auto outex =
      run_job("classify", list("outex"), out, job("porebski.ini") + " --illuminant a", 2);
  const auto vistex = run_job("classify", list("vistex"), scratch / "vistex", job("porebski.ini"));
  for (const char* search : {"sfs", "sffs"}) {
    EXPECT_GE(outex["runs"][search]["accuracy"], 0.95);
    EXPECT_GE(vistex["runs"][search]["accuracy"], 0.985);
  }
  EXPECT_LT(check("scores"), 1e-6);
  run_job("classify", list("outex"), out,
          job("porebski.ini") + " --illuminant a --criterion trace --max-features 20");
  EXPECT_LT(check("scores"), 1e-6);
}

TEST_F(Published, TheSecondPaperIsReached) {
  const auto result = run_job("retrieve", list("corel"), out, job("rashno.ini"));
  EXPECT_GE(result["precision"], 0.6595);
  EXPECT_EQ(result["runs"]["aco"]["size"], 84);
}

TEST_F(Published, TheDefaultsBeatBothPapers) {
  // The full model is the one that the defaults save, and robustness has no say in it.
  const std::string options = "--search none --robustness 0";
  EXPECT_GE(run_job("classify", list("outex"), scratch / "outex", options)["accuracy"], 0.97);
  EXPECT_GE(run_job("classify", list("vistex"), scratch / "vistex", options)["accuracy"], 0.9908);
  EXPECT_GE(run_job("retrieve", list("corel"), out, options)["precision"], 0.965);
  EXPECT_GE(run_job("retrieve", list("corel"), out,
                    options + " --metric pca --expand 10 --protocol paper")["precision"],
            0.86);
}

TEST_F(Published, TheLinearMetricsMatchNumPy) {
  const std::string options = "--features haralick,lbp --search none --robustness 0 --metric ";
  EXPECT_GE(run_job("retrieve", list("corel"), out, options + "lda")["precision"], 0.92);
  EXPECT_LT(check("distances"), 1e-3);
  run_job("retrieve", list("corel"), out, options + "pca");
  EXPECT_LT(check("distances"), 1e-3);
}

TEST_F(Published, FeaturesMatchNumPy) {
  scratch.write("tiles/a.png", encode_png(image_of("vistex", 100).view().part({0, 0, 67, 41})));
  scratch.write("tiles/b.png", encode_png(image_of("outex", 700).view().part({5, 5, 33, 90})));
  for (const char* options : {"--levels 10,32 --distances 1", "--illuminant a"}) {
    run_job("extract", scratch / "tiles", out, std::format("--features haralick {}", options));
    EXPECT_GE(check("haralick", scratch / "tiles"), 0.995) << options;
  }
  run_job("extract", scratch / "tiles", out, "--features gradients");
  EXPECT_GE(check("gradients", scratch / "tiles"), 0.999);
  run_job("extract", scratch / "tiles", out, "--features lbp");
  EXPECT_EQ(check("lbp", scratch / "tiles"), 1);
  for (size_t number : {10, 340, 777}) {
    scratch.write(std::format("photos/{}.png", number),
                  encode_png(resize(image_of("corel", number).view(), 256, 256).view()));
  }
  run_job("extract", scratch / "photos", out, "--features neutrosophic");
  EXPECT_GE(check("neutrosophic", scratch / "photos"), 0.95);
}

}  // namespace
}  // namespace chromatex
