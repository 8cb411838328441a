#include "core/text.hpp"
#include "end_to_end/sets.hpp"

namespace chromatex {
namespace {

using testing::Contains;
using testing::ElementsAre;

class Evaluate : public Job {
 protected:
  /// Trains on `data`, with so few features that some test images are missed.
  nlohmann::json train(const fs::path& data, const std::string& options = "") const {
    return run_job(
        "classify", data, out,
        "--spaces rgb --distances 1 --features haralick --max-features 2 --robustness 0 " +
            options);
  }

  Words command(const fs::path& data, const std::string& options = "") const {
    return Words{"evaluate", out / "model.h5", data, "--out", scored} + words(options);
  }

  nlohmann::json evaluate(const fs::path& data, const std::string& options = "",
                          int ranks = 0) const {
    succeed(command(data, options), ranks);
    return read_json(scored / "result.json");
  }

  /// A manifest of the run's test images. `rest` gives what follows each path.
  fs::path test_rows(const fs::path& root, const std::string& header,
                     const std::function<std::string(int, const std::string&)>& rest) const {
    std::string csv = header + "\n";
    const std::vector<Words> rows = csv_rows(read_file(out / "predictions.csv"));
    for (size_t k = 1; k < rows.size(); ++k)
      csv += std::format("{},{}\n", (root / rows[k][0]).string(), rest(k - 1, rows[k][1]));
    return scratch.write("cohort.csv", csv);
  }

  const fs::path scored = scratch / "scored";
};

void expect_same_scores(const nlohmann::json& found, const nlohmann::json& run) {
  for (const char* key : {"test", "accuracy", "interval", "auc", "f1", "kappa", "calibration_error",
                          "baseline", "confusion", "by_class"}) {
    EXPECT_EQ(found.at(key), run.at(key)) << key;
  }
}

TEST_F(Evaluate, ARunsOwnTestRowsRepeatItsScores) {
  for (const char* options : {"--search sfs", "--search sfs --metric lda --neighbours 5"}) {
    const auto run = train(scenes, options);
    EXPECT_LT(run["auc"], 1) << "a flawless run would prove little";
    const auto found = evaluate(
        test_rows(scenes, "path,label", [](int, const std::string& label) { return label; }));
    expect_same_scores(found, run);
    EXPECT_EQ(found["overlap"]["identical_images"], 0);
  }
}

TEST_F(Evaluate, TrainingImagesAreLeftOutUnderAnyNameOnAnyRankCount) {
  const auto run = train(textures, "--tile 24");
  const fs::path moved = own_textures();
  for (const fs::path& file : files_below(moved))
    fs::rename(file, file.parent_path() / ("new-" + file.filename().string()));
  const auto found = evaluate(moved);
  expect_same_scores(found, run);
  EXPECT_EQ(found["image_accuracy"], run["image_accuracy"]);
  EXPECT_EQ(found["overlap"]["identical_images"], 24);
  EXPECT_THAT(read_file(scored / "report.html"), HasSubstr("left out of the rates: 24"));
  const auto files = [&] {
    return read_file(scored / "result.json") + read_file(scored / "methods.md") +
           read_file(scored / "predictions.csv");
  };
  const std::string alone = files();
  evaluate(moved, "--threads 2", 3);
  EXPECT_EQ(files(), alone);
}

TEST_F(Evaluate, ATablesTrainingRowsAreLeftOut) {
  RandomStream random(1, "test");
  std::string csv = "label,x,y\n";
  for (int row = 0; row < 80; ++row)
    csv += std::format("{},{},{}\n", row % 4 == 0 ? "ill" : "well",
                       (row % 4 == 0) + random.normal(), random.normal());
  const fs::path table = scratch.write("table.csv", csv);
  const auto run = run_job("classify", table, out, "--table");
  const auto found = evaluate(table, "", 2);
  expect_same_scores(found, run);
  EXPECT_EQ(found["positive"], "ill");
  EXPECT_EQ(evaluate(table, "--positive well")["sensitivity"], run["specificity"]);
}

TEST_F(Evaluate, UnknownClassesAreNamedAndGroupsAreKept) {
  train(textures);
  const auto found =
      evaluate(test_rows(textures, "path,label,group", [](int row, const std::string& label) {
        return std::format("{},p{}", row < 3 ? "moss" : label, row / 3);
      }));
  EXPECT_THAT(found["unseen_classes"], ElementsAre("moss"));
  EXPECT_THAT(found["warnings"].get<Words>(), Contains(HasSubstr("'moss'")));
  EXPECT_EQ(found["independent"], "groups");
  const std::vector<Words> groups = csv_rows(read_file(scored / "groups.csv"));
  ASSERT_EQ(groups.size(), 1 + 8);
  EXPECT_EQ(Words(groups[1].begin(), groups[1].begin() + 4), words("p0 moss 3 0"));
}

TEST_F(Evaluate, BadInputIsRefusedWithItsCause) {
  const std::string before = train(textures, "--refit").dump();
  EXPECT_THAT(refused(command(textures)), HasSubstr("trained on all"));
  EXPECT_THAT(refused(command(files_below(scenes)[0].parent_path())), HasSubstr("has no labels"));
  EXPECT_THAT(refused(command(scenes)), HasSubstr("knows none of"));
  EXPECT_THAT(refused(command(textures, "--positive moss")),
              HasSubstr("--positive needs two classes"));
  EXPECT_THAT(refused(command(scratch / "absent")), HasSubstr("does not exist"));
  EXPECT_THAT(refused({"evaluate", out / "model.h5", textures, "--out", out}),
              HasSubstr("another --out"));
  EXPECT_EQ(read_json(out / "result.json").dump(), before);
}

TEST_F(Evaluate, ABadImageStopsItUnlessItIsSkipped) {
  train(textures);
  const fs::path data = own_textures();
  write_file(files_below(data)[0].parent_path() / "torn.png", "\x89PNG");
  EXPECT_THAT(refused(command(data)), AllOf(HasSubstr("torn.png"), HasSubstr("--skip-bad")));
  EXPECT_EQ(evaluate(data, "--skip-bad")["skipped"].size(), 1);
}

TEST_F(Evaluate, ItKeepsItsWorkUntilItHasFinished) {
  train(textures);
  const fs::path data = scratch / "many";
  spoil_pixels(files_below(generate_textures(data, 4, 20, 32))[0]);
  refused(command(data / "textures"));
  const Words skipping = command(data / "textures", "--skip-bad");
  const Ended again = run_chromatex(skipping);
  EXPECT_EQ(again.status, 0);
  EXPECT_THAT(again.err, HasSubstr("Resuming: 79 of 80"));
  EXPECT_THAT(run_chromatex(skipping).err, Not(HasSubstr("Resuming")));
}

TEST_F(Evaluate, TheCommandInTheMethodsRepeatsTheStudy) {
  const auto run = train(textures, "--folds 2 --ignore-groups --seed 7 --exclude */contrast");
  const std::string methods = read_file(out / "methods.md");
  const size_t start = methods.find("    chromatex ") + 13;
  const std::string arguments = methods.substr(start, methods.find('\n', start) - start);
  EXPECT_EQ(
      Process({"bash", "-c", "\"$0\"" + arguments, program_path()}, scratch.path()).wait().status,
      0);
  EXPECT_EQ(read_json(scratch / "results/result.json"), run);
  EXPECT_EQ(read_file(scratch / "results/methods.md"), methods);
}

}  // namespace
}  // namespace chromatex
