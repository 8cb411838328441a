#include <format>

#include "core/simd.hpp"
#include "end_to_end/sets.hpp"

namespace chromatex {
namespace {

class Determinism : public Job {
 protected:
  void expect_same_everywhere(const std::string& command, const fs::path& data,
                              const std::string& options) {
    run_job(command, data, out, options + " --threads 1");
    const std::pair<int, int> teams[] = {{0, 3}, {2, 2}, {3, 1}, {5, 1}};
    for (const auto& [ranks, threads] : teams) {
      const fs::path other = scratch / std::format("on-{}", ranks);
      run_job(command, data, other, std::format("{} --threads {}", options, threads), ranks);
      for (const char* name :
           {"result.json", "report.html", command == "sweep" ? "sweep.csv" : "model.h5"}) {
        EXPECT_TRUE(read_file(other / name) == read_file(out / name))
            << name << " on " << ranks << " ranks";
      }
    }
  }
};

TEST_F(Determinism, DefaultClassification) {
  expect_same_everywhere("classify", textures, "--max-features 8 --robustness 4");
}

TEST_F(Determinism, EverySearchWithAWrapperCriterionOnTilesAndFolds) {
  expect_same_everywhere("classify", textures,
                         quick +
                             " --search sfs,sffs,aco --ant-rounds 5 --criterion knn --metric range "
                             "--tile 24 --folds 2");
}

TEST_F(Determinism, NeutrosophicRetrieval) {
  expect_same_everywhere(
      "retrieve", scenes,
      "--job " + (source_folder() / "jobs/rashno.ini").string() +
          " --resize 32 --search aco,sffs --ant-rounds 5 --max-features 5 --top 5");
}

TEST_F(Determinism, Sweep) {
  expect_same_everywhere("sweep", textures,
                         "--vary spaces=rgb,hsv+lab --vary levels=8,16 --max-features 4");
}

TEST_F(Determinism, MoreRanksThanImages) {
  const std::vector<fs::path> files = files_below(textures);
  const fs::path list = scratch.write(
      "list.csv", std::format("path,label,split\n{},a,train\n{},b,train\n{},a,test\n",
                              files[0].string(), files[47].string(), files[1].string()));
  EXPECT_EQ(run_job("classify", list, out, quick, 5),
            run_job("classify", list, scratch / "alone", quick));
}

TEST_F(Determinism, FeaturesAreTheSameOnEveryInstructionSet) {
  const std::string options = "--features haralick,lbp,neutrosophic --resize 32";
  run_job("extract", textures, out, options);
  for (const std::string& target : simd_targets()) {
    run_job("extract", textures, scratch / target, std::format("{} --simd {}", options, target));
    EXPECT_TRUE(read_file(scratch / target / "features.h5") == read_file(out / "features.h5"))
        << target;
  }
}

TEST_F(Determinism, AnErrorEndsAllRanksWithOneMessage) {
  const fs::path data = own_textures();
  for (const fs::path& file : {files_below(data)[3], files_below(data)[40]})
    fs::resize_file(file, 900);
  const std::string message = refused(Words{"classify", data, "--out", out} + words(quick), 3);
  EXPECT_THAT(message, HasSubstr("chromatex: 2 bad images"));
  EXPECT_EQ(message.find("chromatex:"), message.rfind("chromatex:"));
}

}  // namespace
}  // namespace chromatex
