// The files in files/ were written by release 0.1.0, and every later version must read them.
#include <format>
#include <set>

#include "support/program.hpp"

namespace chromatex {
namespace {

using testing::HasSubstr;
using testing::Not;

class Released : public testing::Test {
 protected:
  Released() {
    fs::copy(source_folder() / "tests/released/files", scratch.path(), fs::copy_options::recursive);
  }

  /// Runs the program among the files, and returns its standard output.
  std::string run(const std::string& arguments) const {
    const Ended ended = Process(chromatex_command(words(arguments)), scratch.path()).wait();
    EXPECT_EQ(ended.status, 0) << ended.err;
    EXPECT_THAT(ended.err, Not(HasSubstr("damaged")));
    return ended.out;
  }

  /// The keys of a checkpoint's records that have this field.
  std::string keys_with(const std::string& field, const std::string& folder) const {
    return run_python(R"(
import h5py, sys
names = h5py.File(sys.argv[1])["names"].asstr()
print(*sorted(name[:32] for name in names if name[33:] == sys.argv[2]), end="")
)",
                      {scratch / folder / "checkpoint.h5", field});
  }

  std::set<std::string> test_rows(const fs::path& split_table) const {
    std::set<std::string> paths;
    for (const Words& row : csv_rows(read_file(scratch / split_table))) {
      if (row[2] == "test") paths.insert(row[0]);
    }
    return paths;
  }

  static void expect_same_choice(const nlohmann::json& result, const nlohmann::json& released) {
    EXPECT_EQ(result["accuracy"], released["accuracy"]);
    for (const auto& [search, run] : released["runs"].items()) {
      EXPECT_EQ(result["runs"][search]["features"], run["features"]) << search;
    }
  }

  const Scratch scratch;
  const std::string few = " --features haralick --spaces rgb --distances 1 --max-features 6";
};

TEST_F(Released, ModelsPredictAsTheyDid) {
  for (const auto& [name, command, input] : {std::tuple("lda", "predict", "new"),
                                             {"range", "predict", "new"},
                                             {"blocks", "predict", "new"},
                                             {"pca", "query", "new --top 3"},
                                             {"tiles", "predict", "new --skip-maps"},
                                             {"table", "predict", "table.csv --table"}}) {
    const auto now = csv_rows(run(std::format("{} models/{}.h5 {}", command, name, input)));
    const auto then = csv_rows(read_file(scratch / "models" / std::format("{}.csv", name)));
    ASSERT_EQ(now.size(), then.size()) << name;
    for (size_t row = 0; row < then.size(); ++row) {
      for (size_t column = 0; column < then[0].size(); ++column) {
        const std::string& was = then[row][column];
        if (row > 0 && then[0][column] == "distance") {
          EXPECT_NEAR(std::stod(now[row].at(column)), std::stod(was), 1e-4) << name;
        } else {
          EXPECT_EQ(now[row].at(column), was) << name << ", line " << row + 1;
        }
      }
    }
  }
}

TEST_F(Released, AStoreIsExportedWholeAndItsFeaturesAreReused) {
  const std::string table = read_file(scratch / "table.csv");
  EXPECT_EQ(run("export finished"), table);
  EXPECT_THAT(run("status finished"), HasSubstr("24 of 24 rows done"));
  run("extract images --out finished" + few);
  EXPECT_EQ(read_json(scratch / "finished/timing.json")["extracted"], 0);
  EXPECT_EQ(run("export finished"), table);
  EXPECT_EQ(run_python("import h5py; print(h5py.File('finished/features.h5')['signature'].shape)",
                       {}, scratch.path()),
            "(24, 1024)\n");
  EXPECT_FALSE(fs::exists(scratch / "finished/earlier"));
}

TEST_F(Released, ADamagedLabelIsNotExported) {
  std::string bytes = read_file(scratch / "finished/features.h5");
  bytes[bytes.rfind("granite-1")] = 'G';
  scratch.write("finished/features.h5", bytes);
  EXPECT_THAT(refused({"export", scratch / "finished"}), HasSubstr("damaged"));
}

TEST_F(Released, FinishedSearchesAreNotRunAgain) {
  const nlohmann::json released = read_json(scratch / "finished/result.json");
  const std::string searches = keys_with("stop_reason", "finished");
  ASSERT_NE(searches, "");
  run("classify images --out finished --metric lda --search sfs,sffs" + few);
  expect_same_choice(read_json(scratch / "finished/result.json"), released);
  EXPECT_EQ(keys_with("stop_reason", "finished"), searches);
}

TEST_F(Released, AStoppedSearchGoesOn) {
  ASSERT_NE(keys_with("pheromone", "stopped"), "");
  run("classify images --out stopped --metric range --search aco --ant-rounds 200 --ants 400" +
      few);
  expect_same_choice(read_json(scratch / "stopped/result.json"),
                     read_json(scratch / "stopped/unbroken.json"));
  // Only the search that resumes from a saved state erases it.
  EXPECT_EQ(keys_with("pheromone", "stopped"), "");
}

// Another seed would draw another split, so only the kept file can give the same one.
TEST_F(Released, KeptSplitsHold) {
  for (const auto& [kept, input, sides] :
       {std::tuple("finished/splits", "images" + few, "finished/split.csv"),
        {"table-splits", "table.csv --table", "table-split.csv"}}) {
    scratch.write("out/splits/seed2.h5", read_file(scratch / kept / "seed1.h5"));
    run("classify " + input + " --out out --seed 2 --metric lda --search none");
    EXPECT_EQ(test_rows("out/split.csv"), test_rows(sides)) << kept;
    fs::remove_all(scratch / "out");
  }
}

}  // namespace
}  // namespace chromatex
