#include "end_to_end/sets.hpp"

namespace chromatex {
namespace {

class Columns : public Job {
 protected:
  /// Noise in the order of its two classes, with a row number and 20 patients.
  fs::path sorted_noise() const {
    RandomStream random(1, "noise");
    std::string csv = "id,Patient ID,outcome,a,b,c\n";
    for (int row = 0; row < 200; ++row) {
      csv += std::format("{},P{},{}", row + 1, row % 20, row < 100 ? "well" : "ill");
      for (int column = 0; column < 3; ++column) csv += std::format(",{}.5", random.below(1000));
      csv += '\n';
    }
    return scratch.write("table.csv", csv);
  }

  const std::string options = "--table --search none --metric lda --column label=outcome";
};

TEST_F(Columns, AnIdIsNoFeatureAndTheResultSaysSoOnAnyRanks) {
  const auto result = run_job("classify", sorted_noise(), out, options);
  EXPECT_LT(result["accuracy"], 0.68);
  EXPECT_THAT(result["warnings"].dump(), AllOf(HasSubstr("'id'"), HasSubstr("'Patient ID'")));
  EXPECT_THAT(read_file(out / "report.html"), HasSubstr("--force NAME"));
  EXPECT_EQ(run_job("classify", sorted_noise(), scratch / "ranks", options, 2), result);
}

TEST_F(Columns, APatientStaysOnOneSide) {
  EXPECT_EQ(run_job("classify", sorted_noise(), out, options)["independent"], "groups");
  const std::vector<Words> rows = csv_rows(read_file(out / "split.csv"));
  ASSERT_EQ(rows.size(), 201);
  for (size_t row = 21; row < rows.size(); ++row) EXPECT_EQ(rows[row][2], rows[row - 20][2]);
}

TEST_F(Columns, AForcedIdIsReadAgainToPredict) {
  EXPECT_GT(run_job("classify", sorted_noise(), out, options + " --force id")["accuracy"], 0.9);
  const auto rows = csv_rows(succeed({"predict", out / "model.h5", sorted_noise()}));
  EXPECT_EQ((Words{rows.at(1)[1], rows.at(200)[1]}), (Words{"well", "ill"}));
}

TEST_F(Columns, MeasuredLabelsStopAStudyButNotAnExtraction) {
  const Words arguments{sorted_noise(), "--out", out, "--table", "--column", "label=a"};
  EXPECT_THAT(refused(Words{"classify"} + arguments), HasSubstr("look like measurements"));
  EXPECT_FALSE(fs::exists(out / "features.h5"));
  succeed(Words{"extract"} + arguments);
}

}  // namespace
}  // namespace chromatex
